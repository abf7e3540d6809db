"""The demo log: people who bookmark in sessions, read series in order and follow trend-setters."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate, product
from random import Random
from typing import NamedTuple

import polars as pl

from nextwave.columns import ITEM, TAG, TIME, TITLE, USER
from nextwave.simulation import words

START = datetime(2025, 3, 1, tzinfo=UTC)
DAYS = 120
DAY = 86_400
# How busy each hour is: a quiet night, a lunch break and an evening peak.
RHYTHM = (2, 1, 1, 1, 1, 1, 3, 6, 8, 7, 6, 7, 10, 9, 6, 6, 6, 7, 9, 12, 14, 13, 9, 4)
SETTERS = 2  # trend-setters in each topic
# The chance of each habit, tried in this order, and of going on with a session.
SEQUEL, COPY, RELATED, STRAY, STAY = 0.6, 0.35, 0.4, 0.2, 0.7
TOPICS = tuple(words.SUBJECTS)


class Demo(NamedTuple):
    """A log with its tags and titles, in the order that `Recommender.fit` takes them."""

    events: pl.DataFrame
    tags: pl.DataFrame
    items: pl.DataFrame


@dataclass(eq=False)
class Page:
    id: str
    topic: str
    subject: str
    title: str
    born: float  # in days; some pages are older than the log
    quality: float
    peak: float | None = None  # only a fad has one
    sequel: Page | None = None

    def appeal(self, day: int, topic: str) -> float:
        """Its pull on someone browsing a topic. A fad pulls whatever the topic."""
        if day < self.born:
            return 0
        if self.peak is not None:
            return self.quality * math.exp(-(((day - self.peak) / 3) ** 2))
        return self.quality * (0.1 + math.exp((self.born - day) / 8)) * (topic == self.topic)


@dataclass(eq=False)
class Person:
    handle: str
    topics: list[str]
    leader: Person | None  # a trend-setter has none
    saved: dict[Page, int] = field(default_factory=dict)  # oldest first, with the second


def demo(seed: int = 0) -> Demo:
    """Four months of a simulated bookmarking site, with some fads taking off at the end.

    >>> demo().events.columns
    ['user_id', 'item_id', 'timestamp']
    """
    random = Random(seed)
    pages, people = list(_pages(random)), _people(random)
    site = _Site(random, pages)
    for second, person in sorted(_sessions(random, people), key=lambda session: session[0]):
        site.visit(person, second)
    saved = [(who.handle, page.id, at) for who in people for page, at in who.saved.items()]
    events = pl.DataFrame(saved, [USER, ITEM, TIME], orient="row")
    return Demo(
        events.with_columns((START + pl.duration(seconds=TIME)).alias(TIME)).sort(TIME, USER),
        pl.DataFrame({ITEM: page.id, TAG: page.topic} for page in pages),
        pl.DataFrame({ITEM: page.id, TITLE: page.title} for page in pages),
    )


def _pages(random: Random) -> Iterator[Page]:
    for topic, subjects in words.SUBJECTS.items():
        ids = (f"{topic}-{number}" for number in random.sample(range(1, 100), 99))
        for subject in subjects.split(", "):
            for title in random.sample(words.ARTICLES, 8):
                born, quality = random.uniform(-20, DAYS - 1), random.lognormvariate(0, 0.7)
                yield Page(next(ids), topic, subject, title.format(subject), born, quality)
            born, sequel = random.uniform(-20, DAYS - 10), None
            for part, quality in ((3, 0.05), (2, 0.05), (1, 2.5)):  # few begin in the middle
                title = words.SERIES.format(subject, part)
                yield (
                    sequel := Page(next(ids), topic, subject, title, born, quality, None, sequel)
                )
        for title, peak in ((title, DAYS + day) for of, title, day in words.FADS if of == topic):
            yield Page(next(ids), topic, title, title, peak - 8, 16, peak)


def _people(random: Random) -> list[Person]:
    handles = ["-".join(pair) for pair in product(words.COLOURS.split(), words.ANIMALS.split())]
    random.shuffle(handles)
    setters = [Person(handles.pop(), [topic], None) for topic in TOPICS * SETTERS]
    leaders = random.choices(setters, k=len(handles))
    return setters + [
        Person(handle, [*leader.topics * 2, random.choice(TOPICS)], leader)
        for handle, leader in zip(handles, leaders)
    ]


def _sessions(random: Random, people: list[Person]) -> Iterator[tuple[int, Person]]:
    for person in people:
        visits = min(1 + int(random.lognormvariate(2.3, 0.7)), 45) if person.leader else 50
        for hour in random.choices(range(24), RHYTHM, k=visits):
            yield random.randrange(DAYS) * DAY + hour * 3600 + random.randrange(3600), person


class _Site:
    """The pages on offer, and how a visitor chooses among them."""

    def __init__(self, random: Random, pages: list[Page]) -> None:
        self.random = random
        self.about: dict[str, list[Page]] = defaultdict(list)
        for page in pages:
            self.about[page.subject].append(page)
        self.shelves = {
            topic: [page for page in pages if page.topic == topic or page.peak] for topic in TOPICS
        }
        self.appeal = {
            (topic, day): list(accumulate(page.appeal(day, topic) for page in shelf))
            for (topic, shelf), day in product(self.shelves.items(), range(DAYS))
        }

    def visit(self, person: Person, second: int) -> None:
        topic = self.random.choice(TOPICS if self.chance(STRAY) else person.topics)
        while True:
            page = self.choose(person, topic, second)
            if page and page.born <= second / DAY and page not in person.saved:
                person.saved[page] = second
                second += 20 + int(self.random.expovariate(1 / 240))
            if second >= DAYS * DAY or not self.chance(STAY):
                return

    def choose(self, person: Person, topic: str, second: int) -> Page | None:
        last = next(reversed(person.saved), None)
        if last and last.sequel and self.chance(SEQUEL):
            return last.sequel
        if not person.leader:  # a trend-setter takes the best of what is new
            shelf = self.shelves[person.topics[0]]
            new = (p for p in shelf if 0 <= second / DAY - p.born < 5 and p not in person.saved)
            return max(new, key=lambda page: page.quality, default=None)
        if self.chance(COPY) and (picks := list(person.leader.saved.items())[-4:]):
            page, when = self.random.choice(picks)
            return page if when < second else None
        if last and self.chance(RELATED):
            related = self.about[last.subject]
            return self.random.choices(related, [page.quality for page in related])[0]
        appeal = self.appeal[topic, second // DAY]
        return self.random.choices(self.shelves[topic], cum_weights=appeal)[0]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability
