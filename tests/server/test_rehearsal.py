import subprocess
import sys

# In a process of its own, because other tests would have compiled the kernels already.
SCRIPT = """
import gc
from numba.core.dispatcher import Dispatcher
from nextwave import Recommender
from nextwave.server.rehearsal import rehearse
from nextwave.simulation import demo

def compiled():
    kernels = (k for k in gc.get_objects() if issubclass(type(k), Dispatcher))
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

rehearse(Recommender().update([]))
before = compiled()
events, tags, items = demo()
model = Recommender(horizon="1d").fit(events[:3000], tags, items).update(events[3000:3100])
user, item, at = events.row(2000)
for options in ({}, {"at": at, "tag": tags["tag"][0], "max_age": "9d"}):
    for ask in (model.recommend, model.followers, model.following):
        ask(user, **options)
    for ask in (model.audience, model.recommend_for, model.next_items, model.previous_items):
        ask(item, **options)
    model.trending(**options), model.leaders(**options)
model.explain(user, item), model.search("a"), model.activity(item), model.adoptions(user)
print(sorted(name for name, _ in compiled() - before))
"""


def test_no_question_compiles_a_kernel_after_the_rehearsal_of_an_empty_server():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "[]\n"
