"""Decides, for one turn, between a plan, a question and no plan."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from sayso.config import Config
from sayso.contracts.planning import Ask, Draft, Utterance
from sayso.errors import StepError
from sayso.model import jsontext
from sayso.model.steps import PlannedStep, Route
from sayso.openapi import Catalog
from sayso.openapi.search import OperationSearch
from sayso.render.text import code, inline, shorten
from sayso_planner.builtin import weights
from sayso_planner.builtin.abilities import abilities
from sayso_planner.builtin.choosing import Part, TooLongError, understand
from sayso_planner.builtin.conversation import Task, advance, task_of
from sayso_planner.builtin.doubts import Doubt, MissingValue, UnclearRoute, UnplacedWords
from sayso_planner.builtin.drafting import Drafter
from sayso_planner.builtin.editing import edited
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.keeping import reads_needed, with_the_rest
from sayso_planner.builtin.readings import Found, Given, Node, Reading
from sayso_planner.builtin.scheduling import schedule
from sayso_planner.builtin.tokens import MOST_TOKENS
from sayso_planner.interface import Lookup
from sayso_planner.validator import validate


class BuiltinPlanner:
    """Plans from the documents alone, with no model and no network."""

    def __init__(self, config: Config, catalog: Catalog) -> None:
        self._config = config
        self._catalog = catalog

    @cached_property
    def _index(self) -> Index:
        return Index(self._config, self._catalog)

    @cached_property
    def _search(self) -> OperationSearch:
        return OperationSearch(self._config, self._catalog)

    async def plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        return await asyncio.to_thread(self._plan, ask, lookups)

    def _plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        task = task_of(ask)
        # With no notes of the planner's own, the steps themselves are all that feedback can change.
        editing = ask.cause in ("feedback", "answer") and not ask.memo and bool(ask.previous)
        try:
            if editing and (steps := edited(self._index, ask.previous, ask.message)):
                draft = Draft(kind="plan", steps=steps)
            else:
                task, editing = advance(self._index, ask), False
                draft = self._draft(task, lookups)
            # Values from an earlier form are the user's words too.
            filled = [Utterance(role="user", content=jsontext.dumps(values)) for values in task.filled.values()]
            draft = validate(
                draft, ask.model_copy(update={"history": [*ask.history, *filled]}), lookups, self._catalog, self._config
            )
        except TooLongError:
            reply = f"I read at most {MOST_TOKENS} words of a request. Shorten it, or put its long texts in quotes."
            return Draft(kind="no_plan", goal=shorten(ask.message, 200), reply=reply)
        except Doubt as doubt:
            task.question = doubt.question
            draft = Draft(kind="question", reply=doubt.reply, question=doubt.form)
        except StepError as error:
            problem = f"{code(error.field)}: {inline(error.problem)}"
            draft = Draft(
                kind="question", reply=f"The API's document does not allow that. {problem}. What should it be?"
            )
        memo = {} if editing or draft.kind == "no_plan" else task.model_dump(mode="json", exclude_defaults=True)
        return draft.model_copy(update={"goal": task.request, "memo": memo})

    def _draft(self, task: Task, lookups: Sequence[Lookup]) -> Draft:
        parts = understand(self._index, task.request, task.context, task.pins)
        asked = {place: part for place, part in enumerate(parts) if not part.clause.negated}
        if parts and not asked:
            return Draft(kind="no_plan", reply="Understood: I will not do that. Nothing is planned.")
        rivals = {}
        for place, part in asked.items():
            with _about(place):
                rivals[place] = _rivals(part, task.routes.get(str(place)))
            for reading in rivals[place]:
                _fill_from_forms(reading, task)
        lost = next((asked[place].text for place in asked if not rivals[place]), None if asked else task.request)
        if lost is not None:
            return Draft(kind="no_plan", reply=abilities(self._search, self._catalog, lost))
        careful = any(readings[0].node.action.operation.write for readings in rivals.values())
        drafter = Drafter(lookups, task.picked, careful)
        goals: list[Node] = []
        contents: set[Node] = set()
        for place, readings in rivals.items():
            with _about(place):
                for node in _settle(asked[place], readings, drafter):
                    drafter.add(node)
                    goals.append(node)
                    contents |= {node} if asked[place].clause.fills else set()
        if not drafter.wanted:
            return self._keeping_the_rest(drafter.steps, lookups)
        # With rivals still open, there may be no further round to wait for.
        steps, later = schedule(goals, contents, drafter, may_wait=len(goals) == len(rivals))
        return Draft(kind="plan", phase="resolution", steps=steps, next=later)

    def _keeping_the_rest(self, steps: list[PlannedStep], lookups: Sequence[Lookup]) -> Draft:
        if reads := reads_needed(steps, lookups, self._catalog):
            routes = dict.fromkeys(Route(api=step.api, method=step.method, path=step.path) for step in steps)
            return Draft(kind="plan", phase="resolution", steps=reads, next=list(routes))
        return Draft(kind="plan", steps=[with_the_rest(step, lookups, self._catalog) for step in steps])


def _fill_from_forms(reading: Reading, task: Task) -> None:
    """Only where the request gives no value, so that later feedback wins."""
    for node in reading.node.walk():
        values = task.filled.get(node.action.key, {})
        for slot in [slot for slot, fill in node.fills.items() if fill is None and slot.pointer in values]:
            value = values[slot.pointer]
            node.fills[slot] = Given(tuple(value) if slot.many and isinstance(value, list) else (value,))


@contextmanager
def _about(part: int) -> Iterator[None]:
    """Notes on a question which part of the request it concerns."""
    try:
        yield
    except Doubt as doubt:
        doubt.question.part = part
        raise


def _rivals(part: Part, answer: str | None) -> list[Reading]:
    """The readings that may be meant, the best first. Raises Doubt if a write is not clear enough to look further."""
    if chosen := [reading for reading in part.readings if reading.node.action.key == answer]:
        return chosen[:1]
    if not part.readings:
        return []
    best = part.readings[0]
    write = best.node.action.operation.write
    least = weights.LEAST_SHARE_OF_WRITE if write else weights.LEAST_SHARE_OF_READ
    if best.share < least or (best.guessed and (best.leftover or not best.is_complete)):
        return []
    close = [reading for reading in part.readings if _is_close(reading, best)]
    # Readings that differ only in how they look the same names up are one.
    unlike: dict[object, Reading] = {}
    for reading in close:
        unlike.setdefault((reading.node.action if write else None, _searches(reading.node)), reading)
    close = list(unlike.values())
    if write:
        return _rival_writes(part, close)
    return (
        [reading for reading in close if _searches(reading.node)][: weights.RIVALS] if _searches(best.node) else [best]
    )


def _is_close(reading: Reading, best: Reading) -> bool:
    operation, behind = best.node.action.operation, best.score - reading.score
    if reading is best or not operation.write:
        return behind < weights.CLEAR_LEAD and len(reading.leftover) <= len(best.leftover)
    elsewhere = reading.node.action.operation.api != operation.api and reading.is_whole and reading.is_complete
    lead = weights.CLEAR_LEAD_OVER_ANOTHER_API if elsewhere else weights.CLEAR_LEAD
    return behind < lead and not reading.leftover and reading.guessed <= best.guessed


def _rival_writes(part: Part, close: list[Reading]) -> list[Reading]:
    best = close[0]
    # Where each reading looks a name up as a different kind of thing, the results can decide.
    decidable = len({_searches(reading.node) for reading in close} - {frozenset()}) == len(close) <= weights.RIVALS
    if len({reading.node.action for reading in close}) == 1 and not decidable:
        close = [best]
    if best.leftover and best.node.action.operation.method == "DELETE":
        raise UnplacedWords(part.text, best)
    if best.leftover or (best.guessed and not _searches(best.node)) or (len(close) > 1 and not decidable):
        raise UnclearRoute(part.text, close[:5])
    return close


def _searches(node: Node) -> frozenset[tuple[str, tuple[str, ...]]]:
    """The names that a reading looks up, each with the kind that it takes it for."""
    return frozenset(
        ([kind for kind in slot.kinds if kind in fill.supply.kinds][-1], fill.pick.names)
        for each in node.walk()
        for slot, fill in each.fills.items()
        if isinstance(fill, Found) and fill.pick.names
    )


def _settle(part: Part, readings: list[Reading], drafter: Drafter) -> list[Node]:
    """The reading that the lookups bear out, or all that are still open."""
    for node in readings[0].node.walk():
        if missing := [slot for slot, fill in node.fills.items() if fill is None]:
            raise MissingValue(node.action, *missing)
    if len(readings) == 1:
        return [readings[0].node]
    trials: list[tuple[Reading, Drafter]] = []
    doubts = []
    for reading in readings:
        trial = Drafter(drafter.lookups, drafter.picked, drafter.careful)
        try:
            trial.add(reading.node)
            trials.append((reading, trial))
        except Doubt as doubt:
            doubts.append(doubt)
    if not trials:
        raise max(doubts, key=lambda doubt: bool(doubt.question.choices))
    waiting = [reading.node for reading, trial in trials if trial.wanted and not trial.matched]
    exact = [reading for reading, trial in trials if trial.exact and reading.node not in waiting]
    if waiting and (drafter.careful or not exact):
        names = max(sum(len(names) for _, names in _searches(waiting[0])), 1)
        return waiting if drafter.careful else waiting[: max(weights.RIVALS_AT_ONCE // names, 1)]
    exact = exact or [trials[0][0]]
    if drafter.careful and len(exact) > 1:
        raise UnclearRoute(part.text, exact)
    return [exact[0].node]
