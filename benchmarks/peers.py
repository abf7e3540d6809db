"""Score the peers and store the figures in DATA/NAME/peers.json.

    uv run --with implicit benchmarks/peers.py DATA NAME...

Each family's settings are chosen on the window before the one that is scored.
Live, fitted peers are refitted ten times and always see the asker's newest
history; popularity and session kNN are current at every question. Their history
decay, and the trending half-life, are chosen on the test itself, in their favour.
"""

import json
import sys
import warnings
from pathlib import Path

import numba
import numpy as np
import protocol
import scipy.sparse as sp
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from protocol import STOCK, K, Log
from scipy.linalg import lapack

EASE_ITEMS = 6000
REFITS = 10


def age_of(past: Log, now: int, share: float) -> float:
    """How far back the newest `share` of the events reaches."""
    return max(now - past.instant(1 - share), 1)


def matrix(past: Log, now: int, fade: float | None) -> sp.csr_matrix:
    weight = np.ones(len(past.time))
    if fade:
        weight = np.maximum(np.exp((past.time - now) / age_of(past, now, fade)), 1e-6)
    return sp.csr_matrix((weight.astype("f4"), (past.asker, past.answer)), past.shape)


def popular(past, now, fade):
    scores = np.asarray(matrix(past, now, fade).sum(0))
    return lambda history: np.repeat(scores, history.shape[0], 0)


def item_knn(past, now, fade, kind, neighbours):
    model = {"bm25": BM25Recommender, "cosine": CosineRecommender}[kind](K=neighbours)
    model.fit(matrix(past, now, fade).astype("f8"), show_progress=False)
    return lambda history: (history @ model.similarity).toarray()


def als(past, now, fade, factors, penalty, alpha):
    model = AlternatingLeastSquares(factors, penalty, alpha, iterations=12, random_state=0)
    model.fit(matrix(past, now, fade), show_progress=False)
    return lambda history: (
        np.atleast_2d(model.recalculate_user(np.arange(history.shape[0]), history))
        @ model.item_factors.T
    )


def ease(past, now, fade, penalty):
    weights = matrix(past, now, fade)
    kept = np.sort(np.argsort(-np.asarray(weights.sum(0)).ravel())[:EASE_ITEMS])
    gram = (weights[:, kept].T @ weights[:, kept]).toarray()
    gram[np.diag_indices(len(kept))] += penalty
    upper = np.triu(lapack.spotri(lapack.spotrf(gram)[0])[0])
    links = np.ascontiguousarray((upper + np.triu(upper, 1).T) / -np.diag(upper))

    def score(history):
        scores = np.full(history.shape, -1e9, "f4")
        scores[:, kept] = history[:, kept] @ links
        return scores

    return score


FITTED = {
    "popular": (popular, [(None,)]),
    "recent_popular": (popular, [(f,) for f in (0.002, 0.01, 0.05, 0.3)]),
    "item_knn": (item_knn, [(None, k, n) for k in ("bm25", "cosine") for n in (50, 300)]),
    "item_knn_decayed": (item_knn, [(0.05, "cosine", 200), (0.3, "cosine", 200)]),
    "als": (als, [(None, 32, 10, 3), (None, 64, 50, 15), (None, 32, 100, 2)]),
    "als_decayed": (als, [(0.05, 32, 10, 15), (0.3, 32, 10, 10)]),
    "ease": (ease, [(None, p) for p in (50, 500, 5000)]),
    "ease_decayed": (ease, [(f, p) for f in (0.05, 0.3) for p in (50, 500)]),
}
SESSION_GRID = [(h, f, g) for h in (3.0, 30.0) for f in (0.03, 0.5) for g in (5.0, 100.0)]


class Traces:
    """Each row's events in time order."""

    def __init__(self, log: Log):
        order = np.argsort(log.asker, kind="stable")
        ends = np.r_[0, np.cumsum(np.bincount(log.asker, minlength=log.shape[0]))]
        self.arrays = ends, log.answer[order], log.time[order]

    def before(self, row: int, now: int) -> np.ndarray:
        return self.arrays[1][slice(*span(*self.arrays, row, now))]


@numba.njit(cache=True)
def span(ends, _others, times, row, now):
    return ends[row], ends[row] + np.searchsorted(times[ends[row] : ends[row + 1]], now)


@numba.njit(cache=True)
def session_knn(mine, theirs, asker, now, memory, fade, reach):
    """Sequence- and time-aware neighbours, after STAN (Garg et al. 2019)."""
    likeness = np.zeros(len(mine[0]) - 1)
    shared = np.zeros(len(likeness), np.int64)
    first, last = span(*mine, asker, now)
    for event in range(max(first, last - 100), last):
        lo, hi = span(*theirs, mine[1][event], now)
        for other in theirs[1][max(lo, hi - 500) : hi]:
            likeness[other] += np.exp((event + 1 - last) / memory) / np.log(2 + hi - lo)
            shared[other] = mine[1][event]
    likeness[asker] = 0
    others = np.flatnonzero(likeness)
    for other in others:
        lo, hi = span(*mine, other, now)
        likeness[other] *= np.exp(max((mine[2][hi - 1] - now) / fade, -30)) / np.sqrt(hi - lo)
    scores = np.zeros(len(theirs[0]) - 1)
    for other in others[np.argsort(-likeness[others])[:300]]:
        lo, hi = span(*mine, other, now)
        meet = lo + np.argmax(mine[1][lo:hi] == shared[other])
        for event in range(max(lo, meet - 300), min(hi, meet + 300)):
            scores[mine[1][event]] += likeness[other] * np.exp(-abs(event - meet) / reach)
    return scores


def top(scores: np.ndarray, seen: np.ndarray, known: np.ndarray) -> list[int]:
    scores = np.where(known, scores, -np.inf)
    scores[seen] = -np.inf
    best = np.argpartition(-scores, K)[:K]
    return best[np.argsort(-scores[best])].tolist()


def window_scores(log: Log, window: tuple[float, float]) -> dict[str, list[float]]:
    """NDCG of every setting of every family on one window."""
    now, end = (log.instant(q) for q in window)
    past, truth = log.before(now), protocol.window_truth(log, now, end)
    askers, known = np.array(list(truth)), past.counts() > 0
    mine, theirs = Traces(past), Traces(past.swapped())

    def mean(rows):
        ranked = (top(r, mine.before(a, now), known) for a, r in zip(askers, rows))
        return float(np.mean([protocol.ndcg(r, w) for r, w in zip(ranked, truth.values())]))

    def fitted(family, setting):
        score, history = family(past, now, *setting), matrix(past, now, setting[0])[askers]
        history = history.multiply(1 / history.max(1).toarray()).tocsr()
        return mean(r for i in range(0, len(askers), 250) for r in score(history[i : i + 250]))

    def session(memory, fade, reach):
        rest = now, memory, age_of(past, now, fade), reach
        return mean(session_knn(mine.arrays, theirs.arrays, a, *rest) for a in askers)

    scores = {name: [fitted(f, s) for s in grid] for name, (f, grid) in FITTED.items()}
    return scores | {"session_knn": [session(*s) for s in SESSION_GRID]}


def live_scores(log: Log, chosen: dict[str, int]) -> dict[str, float]:
    mine, theirs = Traces(log), Traces(log.swapped())
    questions, hits = protocol.live_questions(log), {}
    for block in np.array_split(np.array(questions), REFITS):
        past = log.before(start := block[0, 2])
        known, seen = past.counts() > 0, [mine.before(a, now) for a, _, now in block]

        def record(key, rows, allowed, seen=seen, block=block):
            for row, own, (_, answer, _) in zip(rows, seen, block):
                hits.setdefault(key, []).append(protocol.ndcg(top(row, own, allowed), {answer}))

        for name in FITTED.keys() - {"recent_popular"}:
            family, grid = FITTED[name]
            score = family(past, start, *grid[chosen[name]])
            for memory in (np.inf,) if name in STOCK else (2, 15, np.inf):
                weights = np.concatenate([np.exp(-np.arange(len(s))[::-1] / memory) for s in seen])
                ends = np.cumsum([0, *map(len, seen)])
                shape = len(block), log.shape[1]
                history = sp.csr_matrix((weights.astype("f4"), np.concatenate(seen), ends), shape)
                record((name, memory), score(history), known)
        for share in (0.0005, 0.002, 0.01, 0.05):
            age = age_of(past, start, share)
            rows = (log.between(now - age, now).counts() * 1.0 for now in block[:, 2])
            record(("recent_popular", share), rows, True)
        for memory, fade, reach in [*SESSION_GRID, (1.0, 0.003, 5.0), (3.0, 0.003, 5.0)]:
            rest = memory, age_of(past, start, fade), reach
            rows = (session_knn(mine.arrays, theirs.arrays, a, now, *rest) for a, _, now in block)
            record(("session_knn", memory, fade, reach), rows, True)
    best: dict[str, float] = {}
    for (name, *_), values in hits.items():
        best[name] = max(best.get(name, 0), float(np.mean(values)))
    return best


def trend_scores(log: Log) -> dict[str, float]:
    def mean(fade):
        scores = []
        for window in protocol.TREND_WINDOWS:
            now, end = (log.instant(q) for q in window)
            counts = np.asarray(matrix(log.before(now), now, fade).sum(0)).ravel()
            if end > now:
                scores.append(protocol.trend_ndcg(np.argsort(-counts).tolist(), log, now, end))
        return float(np.mean(scores))

    fades = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
    return {"popular": mean(None), "recent_popular": max(map(mean, fades))}


def tasks(log: Log, window_task: str, live_task: str) -> dict[str, dict[str, float]]:
    runs = [window_scores(log, w) for w in (protocol.TUNING_WINDOW, *protocol.TEST_WINDOWS)]
    picks = [{name: int(np.argmax(s)) for name, s in run.items()} for run in runs[:-1]]
    window = {
        name: float(np.mean([run[name][pick[name]] for run, pick in zip(runs[1:], picks)]))
        for name in runs[0]
    }
    return {window_task: window, live_task: live_scores(log, picks[-1])}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[2:]:
        log = Log.read(folder := Path(sys.argv[1], name))
        result = tasks(log, "recommend", "recommend-live") | {"trending": trend_scores(log)}
        if log.shape[0] < 100_000:  # user-by-user peers do not fit beyond that
            result |= tasks(log.swapped(), "audience", "audience-live")
        result = {t: {p: round(v, 4) for p, v in sorted(s.items())} for t, s in result.items()}
        (folder / "peers.json").write_text(json.dumps(result, indent=1) + "\n")
        print(name, result, flush=True)
