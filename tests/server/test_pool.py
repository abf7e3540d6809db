import asyncio
from types import SimpleNamespace

from nextwave import Recommender
from nextwave.server.pool import Pool
from nextwave.server.questions import as_json


def test_requests_that_arrive_together_get_what_each_would_get_alone(log):
    when = log["timestamp"].max()
    more = [("7", "i1", when), *(("has all", f"i{item}", when) for item in range(12))]
    model = Recommender().fit([*log.rows(), *more])
    pool = Pool(SimpleNamespace(model=model), "recommend", "user_id")
    users = "u0", "has all", "7.0", "7", "stranger", "u0", "u3"
    asked = [(user, k) for user in users for k in (2, 9)]

    async def together():
        return await asyncio.gather(*(pool.ask(user, k) for user, k in asked))

    assert asyncio.run(together()) == [as_json(model.recommend(user, k)) for user, k in asked]
