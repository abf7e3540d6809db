import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import sqlalchemy as sa

START = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.fixture
def postgres():
    """The URL of a new, empty PostgreSQL database."""
    if not (given := os.environ.get("NEXTWAVE_TEST_POSTGRES")):
        pytest.skip("set NEXTWAVE_TEST_POSTGRES to the URL of a PostgreSQL superuser")
    url, name = sa.make_url(given).set(drivername="postgresql+psycopg"), f"t{uuid.uuid4().hex}"
    admin = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as db:
        db.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(drivername="postgresql", database=name).render_as_string(False)
        db.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The URL of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'store.db'}"
    return request.getfixturevalue("postgres")


@pytest.fixture(scope="session")
def sql():
    """Runs a statement behind the service's back, and gives its rows."""

    def run(url, statement):
        url = url.replace("postgresql:", "postgresql+psycopg:")
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    return run


@pytest.fixture(scope="session")
def log():
    """40 users walk along items i0 to i11, each over five of them, a minute a step."""
    rows = [
        (f"u{user}", f"i{user % 8 + step}", START + timedelta(hours=user, minutes=step))
        for user in range(40)
        for step in range(5)
    ]
    return pl.DataFrame(rows, ["user_id", "item_id", "timestamp"], orient="row")


@pytest.fixture(scope="session")
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 300  # only so that a failure ends
        while not condition():
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.05)

    return wait


class Cable:
    """A loopback proxy to the test's database, which can be pulled out or left to hang."""

    def __init__(self, url):
        url = sa.make_url(url)
        self._target, self._ends = (url.host, url.port or 5432), []
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.url = url.set(host="127.0.0.1", port=port).render_as_string(False)
        self.plugged, self.flowing = True, threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def pull(self):
        self.plugged = False
        while self._ends:
            with suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._ends.append(self._listener)
        self.pull()
        self.flowing.set()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._ends += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.flowing.wait()
                sink.sendall(data)


@pytest.fixture
def cable(postgres):
    yield (cable := Cable(postgres))
    cable.close()
