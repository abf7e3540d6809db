import subprocess
import sys

import pytest

from nextwave.kernels import in_chunks

CALLEE = "from nextwave.kernels import subkernel\n@subkernel\ndef inner(): return {}"
CALLER = """
from callee import inner
from nextwave.kernels import kernel

print(kernel(lambda: inner())())
"""


@pytest.mark.parametrize("threads", "14")
def test_chunks_do_not_depend_on_the_number_of_threads(monkeypatch, threads):
    monkeypatch.setenv("NEXTWAVE_THREADS", threads)
    chunks = []
    in_chunks(lambda *chunk: chunks.append(chunk), 10, 4)
    assert sorted(chunks) == [(0, 4), (4, 8), (8, 10)]


def test_an_error_in_one_chunk_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_chunks(lambda start, _: 1 / (start - 8), 10, 4)


def test_a_kernel_is_compiled_once_and_again_when_its_callee_changes(tmp_path):
    def run(value):
        (tmp_path / "callee.py").write_text(CALLEE.format(value))
        done = subprocess.run([sys.executable, "-B", caller], capture_output=True, text=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    (caller := tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [("1", True), ("1", False), ("2", True)]
