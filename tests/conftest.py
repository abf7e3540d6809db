"""Fixtures that several folders share."""

import os
import signal
import subprocess
import sys
from itertools import count

import httpx
import pytest

SERVE = """
import sys
from nextwave.server import serve

log, tags, items = (path or None for path in sys.argv[1:])
serve(log, tags=tags, items=items, on_ready=lambda url: print(url, flush=True))
"""


class Server(httpx.Client):
    """A real server process on loopback, and a client of it. `url` is where it listens."""

    def __init__(self, folder, sources, variables):
        folder.mkdir()
        paths = []
        for name, source in sources.items():
            if hasattr(source, "write_parquet"):
                source.write_parquet(path := folder / f"{name}.parquet")
                source = path
            paths.append(str(source or ""))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("NEXTWAVE_")}
        own = {f"NEXTWAVE_{name.upper()}": str(value) for name, value in variables.items()}
        self._errors = folder / "stderr"
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-c", SERVE, *paths],
                cwd=folder,
                env=inherited | {"NEXTWAVE_PORT": "0"} | own,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with self.process.stdout as output:
            self.url = output.readline().strip()
        assert self.url, f"The server ended with {self.process.wait()}:\n{self.log}"
        super().__init__(base_url=self.url, timeout=120, trust_env=False)

    @property
    def log(self):
        return self._errors.read_text()

    def stop(self, how=signal.SIGTERM):
        """End the process, and give its exit status."""
        self.process.send_signal(how)
        return self.process.wait(60)


def _servers(folder):
    started, numbers = [], count()

    def start(log=None, *, tags=None, items=None, **variables):
        sources = {"log": log, "tags": tags, "items": items}
        started.append(Server(folder / f"server-{next(numbers)}", sources, variables))
        return started[-1]

    yield start
    for server in started:
        server.stop(signal.SIGKILL)
        server.close()


@pytest.fixture
def start_server(tmp_path):
    """`start_server(log, tags=, items=, api_key=, db=, ...)` gives a `Server` that is ready.

    Sources are frames or paths. Other keywords set variables: `api_key` is NEXTWAVE_API_KEY.
    """
    yield from _servers(tmp_path)


@pytest.fixture(scope="module")
def start_module_server(tmp_path_factory):
    """Like `start_server`, for servers that last as long as a module of tests."""
    yield from _servers(tmp_path_factory.mktemp("servers"))
