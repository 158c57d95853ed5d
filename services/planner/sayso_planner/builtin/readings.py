"""A way to read a clause: an operation, where each of its values comes from, and the words that this explains."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from sayso.model.steps import Source
from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.slots import Slot

FROM_REQUEST = Source(kind="request", note="from your request")


@dataclass(frozen=True, eq=False)
class Given:
    """Known already. Several values make several calls, unless the slot takes a list."""

    values: tuple[Any, ...]
    source: Source = FROM_REQUEST
    mention: Mention | None = None


@dataclass(frozen=True)
class Pick:
    """Which of a lookup's results are meant."""

    names: tuple[str, ...] = ()
    # "The third"; -1 for the last.
    rank: int | None = None
    count: int | None = None
    every: bool = False
    # The request says nothing of it, so even a read asks if there are several.
    only: bool = False
    order: Literal["", "newest", "oldest"] = ""
    # Words that the right results should hold somewhere.
    hints: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Found:
    """To be taken from a lookup's reply."""

    node: "Node"
    supply: Supply
    pick: Pick = Pick()
    mention: Mention | None = None
    # Where the request speaks of it. Lookups are proposed in that order.
    place: int = 0


@dataclass(frozen=True, eq=False)
class Made:
    """To be taken from the reply of an earlier write of the same plan."""

    node: "Node"
    pointer: str


# `None` is a required value that nothing gives. "inherited" is the value that the call being prepared has there.
Fill = Given | Found | Made | Literal["inherited"] | None


@dataclass(frozen=True, eq=False)
class Node:
    action: Action
    fills: dict[Slot, Fill] = field(default_factory=dict)

    def walk(self) -> Iterator["Node"]:
        """The lookups behind the call, each after those that it needs, and then the call."""
        for found in self.found:
            yield from found.node.walk()
        yield self

    @property
    def found(self) -> list[Found]:
        """In the order of the request."""
        return sorted((fill for fill in self.fills.values() if isinstance(fill, Found)), key=lambda fill: fill.place)

    @cached_property
    def size(self) -> tuple[int, int]:
        """How many calls it takes, and how many of the request's values it uses."""
        inner = [fill.node.size for fill in self.fills.values() if isinstance(fill, Found)]
        mentions = {fill.mention for fill in self.fills.values() if isinstance(fill, Given | Found) and fill.mention}
        return 1 + sum(calls for calls, _ in inner), len(mentions) + sum(values for _, values in inner)

    def mentions(self) -> Iterator[tuple[Slot, Mention]]:
        for node in self.walk():
            for slot, fill in node.fills.items():
                if isinstance(fill, Given | Found) and fill.mention:
                    yield slot, fill.mention


@dataclass(frozen=True, eq=False)
class Support:
    """How a reading accounts for the request's tokens."""

    # Used up as values.
    taken: frozenset[int] = frozenset()
    # The share of each token that is explained.
    credit: dict[int, float] = field(default_factory=dict)
    # Evidence and costs that belong to no one token.
    bonus: float = 0
    # Nouns that stand for a lookup's results. Each can stand for those of only one.
    claimed: frozenset[int] = frozenset()

    def suits(self, other: "Support") -> bool:
        return self.taken.isdisjoint(other.taken) and self.claimed.isdisjoint(other.claimed)

    def __add__(self, other: "Support") -> "Support":
        credit = dict(self.credit)
        for place, share in other.credit.items():
            if place in other.taken or (place not in self.taken and share > credit.get(place, 0)):
                credit[place] = share
        return Support(self.taken | other.taken, credit, self.bonus + other.bonus, self.claimed | other.claimed)


@dataclass(frozen=True, eq=False)
class Option:
    """A way to fill some slots."""

    fills: dict[Slot, Fill]
    support: Support


@dataclass(frozen=True, eq=False)
class Reading:
    node: Node
    score: float
    # Of the clause's worth, the share that is explained.
    share: float
    # The words that it has no use for.
    leftover: tuple[str, ...]
    # The request names a thing to change without saying what kind of thing it is.
    guessed: bool

    @property
    def is_whole(self) -> bool:
        """Whether it accounts for the whole clause."""
        return not self.leftover and not self.guessed and self.share >= weights.LEAST_SHARE_OF_WRITE

    @property
    def is_complete(self) -> bool:
        return None not in self.node.fills.values()
