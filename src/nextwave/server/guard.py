"""Who may ask and who may write, decided before any route sees the request."""

import hmac
from functools import lru_cache

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from nextwave.server.settings import Settings, host_name, is_loopback


class Refusal(JSONResponse):
    """The form of every error."""

    def __init__(self, status: int, error: str, field: str | None, **headers: str) -> None:
        # Both may quote the request, and JSON can spell characters that UTF-8 cannot.
        texts = (text and text.encode(errors="replace").decode()[:500] for text in (error, field))
        super().__init__(dict(zip(("error", "field"), texts)), status, headers)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings
        self._serves = lru_cache(maxsize=64)(self._is_served)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers, writing = dict(scope["headers"]), scope["method"] not in ("GET", "HEAD")
        if not self._serves(host := headers.get(b"host", b"")):
            cure = "Add it to NEXTWAVE_ALLOWED_HOSTS if it is yours."
            return Refusal(403, f"This server does not go by that name. {cure}", "Host")
        if writing and _is_cross_site(headers, host):
            return Refusal(403, "Pages of other sites cannot write here.", "Origin")
        if self.settings.key and scope["path"].startswith("/v1/"):
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            may_write, may_read = (
                own and scheme.lower() == b"bearer" and hmac.compare_digest(key, own.encode())
                for own in (self.settings.key, self.settings.read_key)
            )
            if not (may_write or may_read):
                message = "Send a valid key, as Authorization: Bearer KEY."
                return Refusal(401, message, "Authorization", **{"WWW-Authenticate": "Bearer"})
            if writing and not may_write:
                return Refusal(403, "This key can ask, but not write or delete.", "Authorization")
        return None

    def _is_served(self, host: bytes) -> bool:
        """A foreign name that leads to loopback is how a web page reaches a private server."""
        name, allowed = host_name(host.decode("latin-1")), self.settings.allowed_hosts
        public = not allowed and not is_loopback(self.settings.host)  # and so it has a key
        return public or name in allowed or is_loopback(name)


def _is_cross_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    if headers.get(b"sec-fetch-site", b"none") not in (b"same-origin", b"none"):
        return True
    return b"origin" in headers and headers[b"origin"].partition(b"://")[2] != host
