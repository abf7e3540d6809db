"""The service: a database that is the truth, and a model in memory that follows it."""

from nextwave.extras import needing

with needing("server"):
    from nextwave.server.running import serve

__all__ = ["serve"]
