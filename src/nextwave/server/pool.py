"""Requests that arrive together, asked as one question. Most of a call's cost is then shared."""

import asyncio
from collections import Counter

from nextwave.server.questions import as_json
from nextwave.server.replica import Replica

FULL = 32  # requests; a larger pool saves little, and holds up the first in it


class Pool:
    """For a method that ranks for each id in `column`. It waits only while requests keep coming."""

    def __init__(self, replica: Replica, method: str, column: str) -> None:
        self.replica, self.method, self.column = replica, method, column
        self._waiting: dict[int, tuple[list[str], asyncio.Task[dict[str, str]]]] = {}

    async def ask(self, id_: str, k: int) -> str:
        if k not in self._waiting:
            self._waiting[k] = [], asyncio.create_task(self._answers(k))
        ids, answers = self._waiting[k]
        ids.append(id_)
        return (await answers)[id_]

    async def _answers(self, k: int) -> dict[str, str]:
        (ids, _), counted = self._waiting[k], 0
        while counted < len(ids) < FULL:
            counted = len(ids)
            await asyncio.sleep(0)  # one turn of the event loop reads the requests that arrived,
            await asyncio.sleep(0)  # and the next brings them here
        del self._waiting[k]
        ask = getattr(self.replica.model, self.method)
        rows, start, answers = ask(dict.fromkeys(ids), k), 0, {}
        for id_, count in Counter(rows[self.column].to_list()).items():
            answers[id_] = as_json(rows.slice(start, count))
            start += count
        # Those left have no rows, or came back in another spelling, as 7 does for 7.0.
        return {id_: answers.get(id_) or as_json(ask(id_, k)) for id_ in ids}
