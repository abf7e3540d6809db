import sys
import time

import psutil
import pytest
from distributed import get_worker

from nextwave.cluster.paging import within_limit
from nextwave.model.storage import mapped_bytes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures Linux's paging")
MB = 1 << 20


def test_a_worker_reads_a_file_without_keeping_it_resident(client, tmp_path):
    (file := tmp_path / "ones").write_bytes(b"\1" * 64 * MB)

    def read():
        manager, process = get_worker().memory_manager, psutil.Process()
        content = mapped_bytes(file)
        assert content.min() == 1
        full, limit = process.memory_info().rss, manager.memory_limit
        manager.memory_limit = int(full / 0.7)
        with within_limit():
            manager.memory_limit = limit
            for _ in range(1000):
                if (freed := full - process.memory_info().rss) > 60 * MB:
                    break
                time.sleep(0.01)
        return freed, content.min()

    freed, least = client.submit(read).result()
    assert freed > 60 * MB
    assert least == 1


def test_a_file_larger_than_memory_can_be_mapped(tmp_path):
    size = 2 * (psutil.virtual_memory().total + psutil.swap_memory().total)
    with (file := tmp_path / "sparse").open("wb") as sparse:
        sparse.truncate(size)
    assert len(mapped_bytes(file)) == size
