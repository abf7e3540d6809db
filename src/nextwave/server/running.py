"""From start to a clean stop."""

import gc
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import uvicorn

from nextwave.columns import TIME
from nextwave.errors import NextwaveError
from nextwave.events.clock import Clock, Duration, length
from nextwave.server.app import app_for
from nextwave.server.replica import SILENCE, Replica
from nextwave.server.settings import Settings
from nextwave.server.store import Store
from nextwave.sources import read_events, read_items, read_tags


def serve(
    log: Any = None,
    *,
    tags: Any = None,
    items: Any = None,
    db: str | None = None,
    host: str | None = None,
    port: int | None = None,
    horizon: Duration | None = None,
    on_ready: Callable[[str], object] | None = None,
) -> None:
    """Import a log into the database, then answer over HTTP until SIGINT or SIGTERM.

    `log`, `tags` and `items` are what `Recommender.fit` takes. A setting left out comes from its
    environment variable. `on_ready` is given the URL once the server listens.

    >>> serve("events.csv", port=0, on_ready=print)  # doctest: +SKIP
    """
    settings = Settings.of(db, host, port, horizon)
    sources = (read_events, log), (read_tags, tags), (read_items, items)
    log, tags, items = (None if source is None else read(source) for read, source in sources)
    if settings.horizon is not None:
        length(settings.horizon)
        if log is not None and len(log):
            Clock.of(log[TIME]).duration(settings.horizon)
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(settings))  # first, as a busy port is soon told
        store = stack.enter_context(closing(Store(settings.db)))
        store.take_in(log, tags, items)
        del log, tags, items, sources  # the model is built from the database
        replica = stack.enter_context(closing(Replica(store, settings.horizon)))
        config = uvicorn.Config(
            app_for(replica, settings),
            access_log=False,  # query strings hold the ids of people
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SILENCE,
        )
        server = uvicorn.Server(config)
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again when it is done, which would skip the clean-up.
            for stop in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, stop, signal.signal(stop, server.handle_exit))
        gc.freeze()  # full collections would otherwise walk every library's objects, and stall
        listener.listen(config.backlog)
        if on_ready:
            name = f"[{settings.host}]" if ":" in settings.host else settings.host
            on_ready(f"http://{name}:{listener.getsockname()[1]}")
        server.run([listener])


def _bound(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        place = f"{settings.host}:{settings.port}"
        message = f"Cannot listen on {place}: {error.strerror}. Choose another port or host."
        raise NextwaveError(message, "port") from None
    return listener
