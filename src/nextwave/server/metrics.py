"""What Prometheus is told. No label holds anything that a client chose."""

import time
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextwave.server.replica import Replica

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


def registry_for(replica: Replica) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for name, about, read in (
        ("database_up", "1 while the database answers.", lambda: replica.connected),
        ("position", "The last change that the model reflects.", lambda: replica.mirror.head),
    ):
        Gauge(f"nextwave_{name}", about, registry=registry).set_function(read)
    return registry


class Timer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        name, about, labels = "nextwave_request_seconds", "Time to answer.", ["route", "status"]
        self.app = app
        self._of = cache(Histogram(name, about, labels, registry=registry, buckets=_BUCKETS).labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, sending)
        finally:
            route = getattr(scope.get("route"), "name", "none")
            self._of(route, status).observe(time.perf_counter() - start)
