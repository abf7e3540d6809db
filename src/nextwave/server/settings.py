"""What the service is told, by argument or by environment variable."""

import ipaddress
import os
from dataclasses import dataclass, field

from nextwave.errors import NextwaveError
from nextwave.events.clock import Duration


@dataclass(frozen=True)
class Settings:
    db: str = field(repr=False)
    host: str
    port: int
    horizon: Duration | None
    key: str | None = field(repr=False)
    read_key: str | None = field(repr=False)
    allowed_hosts: frozenset[str]

    @classmethod
    def of(
        cls, db: str | None, host: str | None, port: int | None, horizon: Duration | None
    ) -> Settings:
        number = str(_variable("PORT") or 8000 if port is None else port)
        if not (number.isdecimal() and int(number) <= 65_535):
            raise NextwaveError(f"The port must be from 0 to 65535, not {number!r}.", "port")
        names = (_variable("ALLOWED_HOSTS") or "").replace(",", " ").split()
        return cls(
            str(db or _variable("DB") or "nextwave.db"),
            (host or _variable("HOST") or "127.0.0.1").strip("[]"),
            int(number),
            _variable("HORIZON") if horizon is None else horizon,
            _variable("API_KEY"),
            _variable("READ_KEY"),
            frozenset(map(host_name, names)),
        )

    def __post_init__(self) -> None:
        if not self.key and not is_loopback(self.host):
            message = f"Other machines can reach {self.host}. Set NEXTWAVE_API_KEY to a secret."
            raise NextwaveError(message, "host")
        if self.read_key and self.key in (None, self.read_key):
            raise NextwaveError("NEXTWAVE_READ_KEY needs a different NEXTWAVE_API_KEY beside it.")


def _variable(name: str) -> str | None:
    return os.environ.get(f"NEXTWAVE_{name}", "").strip() or None


def host_name(host: str) -> str:
    """A Host header without its port.

    >>> host_name("[::1]:8000"), host_name("Shop.Example")
    ('::1', 'shop.example')
    """
    name, _, port = host.rpartition(":")
    return (name if name and port.isdecimal() else host).strip("[]").lower()


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
