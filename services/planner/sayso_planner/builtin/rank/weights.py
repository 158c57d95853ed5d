"""The weight of each feature. `python -m benchmarks.fit` fits them, and writes weights.json."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sayso_planner.builtin.rank.readings import Features

FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    # For an operation by its words alone, and for a whole reading of a command and of a question.
    shortlist: Features
    command: Features
    question: Features
    # For whether the best reading's operation is right, and whether its values are.
    operation: Features
    values: Features


@cache
def fitted() -> Weights:
    return Weights(**json.loads(FILE.read_text(encoding="utf-8")))


def weigh(features: Features, weights: Features) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in features.items()])


def add(features: Features, more: Features) -> None:
    for name, value in more.items():
        if value:
            features[name] = features.get(name, 0.0) + value
