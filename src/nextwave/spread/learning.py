"""How a log's items spread, as learned from its own past."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from nextwave.columns import ITEMS, USERS
from nextwave.spread.intervals import fitted_scatter
from nextwave.spread.network import Network, trained
from nextwave.spread.signals import Stand, inputs, paces, signals
from nextwave.traces.log import Log

MOMENTS, LOOKBACK = 48, 96  # past forecasts to learn from, and the most windows that they span
FRESH, DRAWS = 200, 300  # at each: the items adopted last, and draws from ever older adoptions
NEWEST = 4096  # adoptions that are searched for the fresh items
LISTED = 20  # the length of the lists on which intervals are fitted
NETWORKS = 2
# Adopters are slow to read, so only the highest first guesses are corrected: so many, plus a share.
CORRECTED, CORRECTED_SHARE = 600, 0.03
SMALLEST = 256  # adoptions; a smaller log keeps the defaults
DIGITS = 5  # binary digits kept of the log's size: it is studied anew after 3 to 6% of growth
KEPT = 16
PRIOR, ROUNDS = 20, 25  # the default mix counts as this many adoptions


class Habits(NamedTuple):
    mix: np.ndarray  # of an item's paces, slowest first: the first guess
    networks: tuple[Network, ...]
    scatter: float
    stamina: float  # adopters grow as this power of the horizon, beyond the window

    def expected(self, log: Log, items: np.ndarray, stand: Stand) -> np.ndarray:
        """Each item's new adopters within the window."""
        guess = _guess(paces(signals(log, items, stand, witnesses=0), stand), self.mix)
        if self.networks:
            highest = np.sort(guess)[-CORRECTED - int(CORRECTED_SHARE * len(items)) :]
            likely = guess >= highest[0]
            guess[likely] *= _factor(self.networks, inputs(signals(log, items[likely], stand)))
        return guess


# Most weight is on the last window or so. The mix sums to less than 1: the rest go to new items.
_MIX = np.array([0.02, 0.03, 0.05, 0.15, 0.3, 0.2, 0.03, 0.01, 0.01], np.float32)
DEFAULT = Habits(_MIX, networks=(), scatter=0.5, stamina=0.8)
_known: WeakKeyDictionary[Log, dict[tuple[int, ...], Habits]] = WeakKeyDictionary()
_guard = threading.Lock()


def habits(log: Log, stand: Stand) -> Habits:
    """The habits as of a round size of the log, so that they serve while events arrive."""
    if stand.tick < SMALLEST:
        return DEFAULT
    dropped = stand.tick.bit_length() - DIGITS
    size = stand.tick >> dropped << dropped
    # A late event alters that past: it adds an adoption to it, or moves one without adding any.
    end = int(log.times[size - 1]) + 1
    key = size, stand.window, end, int(log.lengths(ITEMS, end).sum()), log.version - len(log)
    with _guard:
        found = _known.setdefault(log, {}).get(key)
    found = found or _learned(log, size, stand.window)
    with _guard:
        kept = _known[log]
        kept[key] = kept.pop(key, found)
        if len(kept) > KEPT:
            del kept[next(iter(kept))]
    return found


class _Trial(NamedTuple):
    """A past forecast, with what came of it."""

    rows: np.ndarray
    pace: np.ndarray
    truth: np.ndarray
    early: np.ndarray  # the part of the truth that came in the first half


def _learned(log: Log, size: int, window: int) -> Habits:
    if not (trials := list(_trials(log, size, window))):
        return DEFAULT
    rows, pace, truth, early = map(np.concatenate, zip(*trials))
    mix = DEFAULT.mix
    for _ in range(ROUNDS):  # expectation-maximisation: each pace earns the adoptions it explains
        earned = mix * np.einsum("ij,i->j", pace, truth / _guess(pace, mix))
        mix = (earned + PRIOR * DEFAULT.mix) / (np.einsum("ij->j", pace) + PRIOR)
    given, guess = inputs(rows), _guess(pace, mix)
    networks = tuple(trained(given, guess, truth, seed) for seed in range(NETWORKS))
    expected = guess * _factor(networks, given)
    starts = np.cumsum([0, *(len(t.truth) for t in trials)])
    listed = np.concatenate(
        [a + np.argsort(-expected[a:b], kind="stable")[:LISTED] for a, b in pairwise(starts)]
    )
    stamina = np.log2((truth[listed].sum() + 2) / (early[listed].sum() + 1))
    scatter = fitted_scatter(expected[listed], truth[listed])
    return Habits(mix, networks, scatter, float(np.clip(stamina, 0.1, 1)))


def _trials(log: Log, size: int, window: int) -> Iterator[_Trial]:
    """Forecasts that ended within the first `size` adoptions, denser towards the present."""
    times, adopted, latest = log.times, log.views[USERS].answered, size - window
    backs = np.linspace(0, 1, MOMENTS) ** 1.5 * min(0.9 * latest, LOOKBACK * window)
    ticks = np.unique(times.searchsorted(times[latest - backs.astype(np.int64)]))
    for tick in ticks[ticks > 0].tolist():
        stand = Stand(int(times[tick]), tick, window)
        newest = adopted[max(tick - NEWEST, 0) : tick][::-1]
        fresh = pl.Series(newest).unique(maintain_order=True).to_numpy()[:FRESH]
        ages = np.geomspace(min(max(window / 64, 1), tick), tick, DRAWS).astype(np.int64)
        items = np.union1d(fresh, adopted[tick - ages])
        stop = int(times.searchsorted(times[tick + window - 1], "right"))  # a tie is not split
        truth, early = (
            np.bincount(adopted[tick:end], minlength=items[-1] + 1)[items].astype(np.float32)
            for end in (stop, (tick + stop) // 2)
        )
        rows = signals(log, items, stand)
        yield _Trial(rows, paces(rows, stand) * ((stop - tick) / window), truth, early)


def _factor(networks: tuple[Network, ...], given: np.ndarray) -> np.ndarray:
    return np.exp(np.mean([network.correction(given) for network in networks], 0))


def _guess(pace: np.ndarray, mix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,j->i", pace, mix)
