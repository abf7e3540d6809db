"""How many of a fresh fit's top 10 a model keeps, when the last 5% of the log came by `update`.

python benchmarks/updates.py LOG...
"""

import sys

import nextwave

USERS = 2000
BATCH = 1000

for path in sys.argv[1:]:
    events = nextwave.read_events(path).sort("timestamp")
    users, cut = events["user_id"].unique().sort().shuffle(0).head(USERS), len(events) * 95 // 100
    updated = nextwave.Recommender().fit(events[:cut])
    updated.recommend(users[0])  # so that it learns before the updates
    for batch in events[cut:].iter_slices(BATCH):
        updated.update(batch)
    fresh = nextwave.Recommender().fit(events).recommend(users)
    shared = fresh.join(updated.recommend(users), on=["user_id", "item_id"])
    print(f"{path}: {len(shared) / len(users):.1f}")
