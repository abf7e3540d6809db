"""A shop's nightly mailing: mailing.py ORDERS PRODUCTS OUTPUT.csv"""

import sys
from datetime import timedelta

import polars as pl

import nextwave

orders, products, output = sys.argv[1:]
events = nextwave.read_events(orders)

# A mail is read over days, so rank by what is bought within a week. Products that the file marks
# as unavailable are never offered.
model = nextwave.Recommender(horizon="7d").fit(events, items=products)

since = model.summary()["now"] - timedelta(days=30)
customers = events.filter(pl.col("timestamp") >= since)["user_id"].unique().sort()
picks = model.recommend(customers, k=3)

reasons = [
    model.explain(user, item)["reason"][0] if rank == 1 else None
    for user, item, rank in picks.select("user_id", "item_id", "rank").rows()
]
picks.select("user_id", "rank", "item_id", "title", reason=pl.Series(reasons)).write_csv(output)
print(f"Wrote mails for {len(customers):,} customers to {output}.")
