"""How much of the exact top 10 the paper method's approximation keeps.

    python benchmarks/approximation.py LOG... [--states 5000 | --whole]

Each log is cut down to its busiest users and items, so that the exact method can run. The
approximation is then forced, with no more detail than the whole log would get.

With --whole, nothing is cut or forced, and the reference has every jump of the chains. That is
exact with no horizon. With one, it takes 16 solves where the approximation takes 3.
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from nextwave import read_events
from nextwave.columns import ITEMS, USERS
from nextwave.paper import Paper, approximate, snapshot
from nextwave.traces.log import Adoptions, Log
from nextwave.traces.ranking import EVERYTHING, NONE, Ask

K = 10
SIDES = {"recommend": USERS, "audience": ITEMS}
EVERY_JUMP = {"STEPS": 2**60, "JUMPS": 2**60, "ROUGH_WIDTH": 2**60}
MANY_SOLVES = {"STAGE": 1 / 16, "WEIGHTS": (1 / 16,) * 16}


def busiest(log: Log, states: int) -> Log:
    adoptions = log.adoptions()
    users, items = (np.isin(adoptions[s], np.argsort(-log.lengths(s))[:states]) for s in (0, 1))
    return Log.of(log.frame(Adoptions(*(column[users & items] for column in adoptions))))


def lists(log: Log, horizon: int | None, count: int) -> dict[str, np.ndarray]:
    paper, ask = Paper(log, horizon, "both", None, 1, 1), Ask(log.moment(), K, EVERYTHING, False)
    found = {}
    for question, side in SIDES.items():
        askers = np.random.default_rng(0).permutation(len(log.ids[side]))[:count]
        for chains in ("both", "user", "item"):
            ranking = replace(paper, chains=chains).rank(side, askers, ask)
            found[f"{question}/{chains}"] = ranking.answers
    return found


def kept(exact: np.ndarray, rough: np.ndarray) -> float:
    shared = (exact[:, :, None] == rough[:, None, :]).any(axis=2) & (exact != NONE)
    return K * shared.sum() / (exact != NONE).sum()


def compare(whole: Log, log: Log, horizon: int | None, count: int) -> dict[str, float]:
    with patch.multiple(snapshot, **EVERY_JUMP), patch.multiple(approximate, **MANY_SOLVES):
        exact = lists(log, horizon, count)
    forced = {
        "EXACT_STATES": snapshot.EXACT_STATES if log is whole else 0,
        "STEPS": snapshot.STEPS * len(log) // len(whole),
        "JUMPS": snapshot.JUMPS * max(map(len, log.ids)) // max(map(len, whole.ids)),
    }
    with patch.multiple(snapshot, **forced):
        rough = lists(log, horizon, count)
    return {name: kept(exact[name], rough[name]) for name in exact}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+")
    parser.add_argument("--states", type=int, default=snapshot.EXACT_STATES)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--askers", type=int, default=256)
    parser.add_argument(
        "--horizons", type=float, nargs="+", default=[0, 0.1], help="shares of the period; 0: none"
    )
    options = parser.parse_args()
    for path in options.logs:
        whole = Log.of(read_events(path))
        log = whole if options.whole else busiest(whole, min(options.states, snapshot.EXACT_STATES))
        print(f"{path}: {len(log.ids[USERS]):,} users, {len(log.ids[ITEMS]):,} items")
        for share in options.horizons:
            horizon = round(share * (log.moment().now - log.start)) or None
            figures = compare(whole, log, horizon, options.askers).items()
            print(f"  horizon {share:g}:", *(f"{n} {f:.1f}" for n, f in figures), flush=True)


if __name__ == "__main__":
    main()
