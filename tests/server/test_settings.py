import os

import pytest

from nextwave import NextwaveError
from nextwave.server.settings import Settings


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "shop.example"])
def test_any_address_but_loopback_needs_a_key(host):
    os.environ["NEXTWAVE_API_KEY"] = " "
    with pytest.raises(NextwaveError, match="NEXTWAVE_API_KEY"):
        Settings.of(None, host, None, None)
    os.environ["NEXTWAVE_API_KEY"] = "s3cret"
    assert "s3cret" not in repr(Settings.of("postgresql://me:s3cret@db/x", host, None, None))


def test_an_argument_wins_over_its_variable():
    os.environ.update(NEXTWAVE_PORT="9000", NEXTWAVE_DB="a.db")
    settings = Settings.of(None, None, 0, None)
    assert (settings.db, settings.host, settings.port) == ("a.db", "127.0.0.1", 0)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"NEXTWAVE_PORT": "http"}, "port"),
        ({"NEXTWAVE_PORT": "65536"}, "port"),
        ({"NEXTWAVE_READ_KEY": "a"}, "NEXTWAVE_API_KEY"),
        ({"NEXTWAVE_READ_KEY": "a", "NEXTWAVE_API_KEY": "a"}, "different"),
    ],
)
def test_unsound_settings_are_refused(variables, cause):
    os.environ.update(variables)
    with pytest.raises(NextwaveError, match=cause):
        Settings.of(None, None, None, None)
