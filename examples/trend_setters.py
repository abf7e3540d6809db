"""Who starts trends, overall or within a tag: trend_setters.py EVENTS TAGS [TAG]"""

import sys

import polars as pl

import nextwave

events, tags, tag = (*sys.argv[1:], None)[:3]
model = nextwave.Recommender().fit(events, tags)

# Evidence that can be checked: how many adopted each item before and after each user.
time = pl.col("timestamp")
adoptions = model.adoptions().with_columns(
    before=time.rank("min").over("item_id") - 1,
    after=time.rank("min", descending=True).over("item_id") - 1,
)
if tag:
    tagged = nextwave.read_tags(tags).filter(pl.col("tag").str.to_lowercase() == tag.lower())
    adoptions = adoptions.join(tagged, "item_id", "semi")
lead = (pl.col("after") + 1) / (pl.col("before") + 1)

for leader in model.leaders(k=5, tag=tag).iter_rows(named=True):
    user = leader["user_id"]
    pick = adoptions.filter(user_id=user).sort(lead, "item_id").row(-1, named=True)
    print(f"{leader['rank']}. {user}: {leader['score']:.2f} over {leader['adoptions']} adoptions")
    print(f"   best pick: {pick['item_id']}, after {pick['before']} and before {pick['after']}")
    for follower, items in model.followers(user, k=1).select("follower_id", "items").rows():
        print(f"   closest follower: {follower}, on {items} of their items")
