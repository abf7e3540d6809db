"""The few choices that a `Recommender` offers, checked when they are made."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from nextwave.errors import NextwaveError
from nextwave.events.clock import Duration, length

CHOICES = {"method": ("flow", "paper"), "chains": ("both", "user", "item")}


@dataclass(frozen=True)
class Settings:
    method: str = "flow"
    horizon: timedelta | float | None = None
    chains: str = "both"
    topic: str | None = None
    tag_weight: float = 2.0
    tag_similarity: float = 0.25

    @classmethod
    def of(cls, horizon: Duration | None, **rest: Any) -> Settings:
        return cls(horizon=None if horizon is None else length(horizon), **rest)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        if not 0 < self.tag_weight < math.inf:
            raise NextwaveError("tag_weight must be above zero.", "tag_weight")
        if not 0 < self.tag_similarity <= 1:
            raise NextwaveError("tag_similarity must be above 0 and at most 1.", "tag_similarity")
        for name in ("chains", "topic", "tag_weight", "tag_similarity"):
            if self.method == "flow" and getattr(self, name) != getattr(Settings, name):
                raise NextwaveError(f"{name} is a setting of the method 'paper' alone.", name)


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise NextwaveError(f"{name} must be one of {', '.join(choices)}; not {value!r}.", name)
