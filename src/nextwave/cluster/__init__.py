"""Fit and score on a Dask cluster, with the single machine's results.

The client and the workers must see the log, the model and the output at the same paths.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from nextwave.columns import ITEMS, USERS
from nextwave.errors import NextwaveError
from nextwave.events.clock import Duration
from nextwave.events.ids import Id
from nextwave.extras import needing
from nextwave.model.filters import Filters
from nextwave.model.storage import PathLike

with needing("dask"):
    from nextwave.cluster.fitting import Recipe, fit_on
    from nextwave.cluster.jobs import Cluster, job_for
    from nextwave.cluster.scoring import Question, answer

__all__ = ["audience", "fit", "recommend"]


def fit(
    source: Any,
    path: PathLike,
    *,
    client: Cluster,
    tags: Any = None,
    items: Any = None,
    horizon: Duration | None = None,
    reading: Mapping[str, Any] | None = None,
) -> int:
    """Fit a model, save it at `path` for `nextwave.load`, and return its number of adoptions.

    `source` is Parquet (a folder, a file or a glob) or a Dask DataFrame. `client` is a `Client`,
    a scheduler's address, or "local". `reading` holds options for `read_events`.

    >>> fit("events/", "shop.nextwave", client="local", horizon="7d")  # doctest: +SKIP
    """
    if Path(path).expanduser().is_dir():
        raise NextwaveError(f"{path} is a folder. Name a file for the model.", "path")
    recipe = Recipe.of(tags, items, horizon, reading)
    with job_for(client, path) as job:
        size = fit_on(job, source, recipe, draft := job.scratch / "model")
        job.publish(draft)
    return size


def recommend(
    source: Any,
    output: PathLike,
    *,
    client: Cluster,
    users: Id | Iterable[Id] | None = None,
    k: int = 10,
    seen: bool = False,
    tags: Any = None,
    items: Any = None,
    horizon: Duration | None = None,
    reading: Mapping[str, Any] | None = None,
    **filters: Unpack[Filters],
) -> int:
    """Write `Recommender.recommend` to the Parquet folder `output`, and return its number of rows.

    `source` is a saved model, or a log to `fit` with `tags`, `items`, `horizon` and `reading`.

    >>> recommend("shop.nextwave", "top10/", client="tcp://scheduler:8786")  # doctest: +SKIP
    """
    question = Question.of(USERS, users, k, seen, filters)
    return answer(client, source, Recipe.of(tags, items, horizon, reading), question, output)


def audience(
    source: Any,
    output: PathLike,
    *,
    client: Cluster,
    of: Id | Iterable[Id] | None = None,
    k: int = 10,
    seen: bool = False,
    tags: Any = None,
    items: Any = None,
    horizon: Duration | None = None,
    reading: Mapping[str, Any] | None = None,
    **filters: Unpack[Filters],
) -> int:
    """Like `recommend`, for `Recommender.audience` of the items in `of`, or of every item.

    >>> audience("events/", "audiences/", client="local", k=1000)  # doctest: +SKIP
    """
    question = Question.of(ITEMS, of, k, seen, filters)
    return answer(client, source, Recipe.of(tags, items, horizon, reading), question, output)
