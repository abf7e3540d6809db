"""Events, tags and titles, from wherever people keep them.

`opening` turns any source into a `Table`, `roles` says which column is what, and `reading` cleans
those columns with `ids` and `times`.
"""

from nextwave.sources.reading import read_events, read_items, read_tags

__all__ = ["read_events", "read_items", "read_tags"]
