"""Decides, for one turn, between a plan, a question and no plan."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from sayso.config import Config
from sayso.contracts.planning import Ask, Draft, Utterance
from sayso.errors import StepError
from sayso.model.steps import Route, Step, as_reference
from sayso.openapi import Catalog
from sayso.openapi.search import words
from sayso.render.text import code, inline, shorten
from sayso_planner.builtin import deciding
from sayso_planner.builtin.conversation import Conversation
from sayso_planner.builtin.draft.questions import QuestionError, in_words
from sayso_planner.builtin.draft.steps import Drafter
from sayso_planner.builtin.editing import Editor
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.parse.request import Request
from sayso_planner.builtin.parse.tokens import MOST_TOKENS, TooLongError
from sayso_planner.builtin.rank.readings import Reading
from sayso_planner.builtin.rank.search import Search, identity
from sayso_planner.builtin.rank.weights import Weights, fitted
from sayso_planner.builtin.task import Task, task_of
from sayso_planner.interface import Lookup, Planner, asked_at
from sayso_planner.validator import LeftOutError, validate

_MOST_PARTS = 12


class BuiltinPlanner(Planner):
    """Plans from the documents alone, with no model and no network."""

    def __init__(self, config: Config, catalog: Catalog, weights: Weights | None = None) -> None:
        self._config, self._catalog, self._weights = config, catalog, weights or fitted()

    @cached_property
    def index(self) -> Index:
        return Index(self._config, self._catalog)

    async def plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        return await asyncio.to_thread(self._plan, ask, lookups)

    def _plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        task, now = task_of(ask), asked_at(ask, self._config)
        try:
            # With no notes of the planner's own, the steps themselves are all that feedback can change.
            if ask.cause in ("feedback", "answer") and not ask.memo and ask.previous:
                if draft := self._edit(ask, lookups, now):
                    return draft
                task = Task()
            conversation = Conversation(self.index, self._weights, now)
            task = conversation.advance(task, ask)
            draft = self._draft(conversation.searches(task), task, ask, lookups)
        except TooLongError:
            reply = f"I read at most {MOST_TOKENS} words and {_MOST_PARTS} actions. Say less, or quote long texts."
            return Draft(kind="no_plan", goal=shorten(ask.message, 200), reply=reply)
        except QuestionError as asked:
            task.pending = asked.pending
            draft = Draft(kind="question", reply=asked.reply, question=asked.question)
        memo = {} if draft.kind == "no_plan" else task.model_dump(mode="json", exclude_defaults=True)
        return draft.model_copy(update={"goal": task.request, "memo": memo})

    def _edit(self, ask: Ask, lookups: Sequence[Lookup], now: datetime) -> Draft | None:
        try:
            steps = Editor(self.index, self._weights, now).edited(ask.previous, ask.message)
            draft = Draft(kind="plan", goal=ask.goal, steps=steps or [])
            return validate(draft, ask, lookups, self._catalog, self._config) if steps else None
        except StepError as error:
            asked = in_words(f"{_refusal(error)} What should it be?")
        except QuestionError as error:
            asked = error
        return Draft(kind="question", goal=ask.goal, reply=asked.reply, question=asked.question)

    def _draft(self, searches: Sequence[Search], task: Task, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        if not searches:
            clauses = Request(task.request, self.index.vocabulary, asked_at(ask, self._config)).clauses
            if any(each.mood == "negated" for each in clauses):
                return Draft(kind="no_plan", reply="Understood: I will not do that. Nothing is planned.")
            return Draft(kind="no_plan", reply=self._no_operation(task.request))
        if len(searches) > _MOST_PARTS:
            raise TooLongError
        drafter = Drafter(self.index, task, lookups)
        chosen: list[tuple[Search, Reading]] = []
        for search in searches:
            try:
                chosen.append((search, self._add(search, task, drafter)))
            except deciding.NoOperationError:
                return Draft(kind="no_plan", reply=self._no_operation(search.part.text))
            except QuestionError as asked:
                asked.pending.part = search.part.number
                raise
        if drafter.wanted:
            steps = list(drafter.wanted.values())
            task.proposed = [step.model_dump(mode="json", include=set(Step.model_fields)) for step in steps]
            routes = [Route(api=each.api, method=each.method, path=each.path) for each in drafter.steps]
            later = list(dict.fromkeys(drafter.later + routes))
            draft = Draft(kind="plan", phase="resolution", steps=steps, next=later)
        else:
            writes = ((search, each.leftover) for search, each in chosen if each.action.operation.write)
            left = [text for search, places in writes for text in deciding.words_at(search, places)]
            draft = Draft(kind="plan", steps=drafter.steps, left_out=left)
        draft = self._validated(draft, chosen, task, ask, lookups)
        self._remember(task, draft)
        return draft

    def _add(self, search: Search, task: Task, drafter: Drafter) -> Reading:
        """Adds the part's steps. Where a read's name may be of two kinds, both are sought, and the results decide."""
        settled = task.part(search.part.number)
        best, *others = deciding.choose(search, settled)
        if (rival := _rival(best, others)) and not drafter.has_names(best) and drafter.has_names(rival):
            best = rival
        drafter.add(search.part, best)
        if not drafter.wanted:
            settled.operation = best.action.key
        search.context.before.append(best)
        return best

    def _validated(
        self, draft: Draft, chosen: Sequence[tuple[Search, Reading]], task: Task, ask: Ask, lookups: Sequence[Lookup]
    ) -> Draft:
        """What the validator refuses becomes a question about that part's values."""
        said = [Utterance(role="user", content=text) for text in task.said]
        whole = ask.model_copy(update={"message": task.request, "goal": task.request, "history": [*ask.history, *said]})
        draft = draft.model_copy(update={"goal": task.request})
        try:
            try:
                return validate(draft, whole, lookups, self._catalog, self._config)
            except LeftOutError as error:
                if not any(settled.reviewed for settled in task.parts.values()):
                    raise
                draft.left_out = list(dict.fromkeys([*draft.left_out, *error.words]))
                return validate(draft, whole, lookups, self._catalog, self._config)
        except StepError as error:
            step = draft.steps[error.step - 1] if error.step else None
            at_fault = (each for each in chosen if step and each[1].action is self.index.action_of(step))
            search, reading = next(at_fault, chosen[-1])
            pointer = "/" + error.field.replace(".", "/")
            needed = [slot for slot in reading.action.slots if slot.pointer == pointer]
            asked = deciding.form(search, reading, _refusal(error), needed)
            asked.pending.part = search.part.number
            raise asked from None

    def _remember(self, task: Task, draft: Draft) -> None:
        """Notes what a follow-up such as "now delete it" would be about."""
        if draft.phase == "execution":
            step, action = draft.steps[-1], self.index.action_of(draft.steps[-1])
            values = {identity(slot): step.path_params.get(slot.name) for slot in action.slots if slot.in_path}
            task.own_values = {key: value for key, value in values.items() if not as_reference(value)}
            task.own_topic = list(action.target.kind if action.target and action.effect != "create" else action.noun)

    def _no_operation(self, text: str) -> str:
        firsts = (next((word for word in words(each.path) if len(word) > 3), "") for each in self._catalog.operations)
        things = [word for word, _ in Counter(filter(None, firsts)).most_common(8)]
        known = f" The operations are about {inline(', '.join(things))}." if things else ""
        return f"I found no operation for {code(shorten(text, 200))}.{known} Say what to do, and to what."


def _refusal(error: StepError) -> str:
    if isinstance(error, LeftOutError):
        return f'I found no place for "{error.words[0]}".'
    return f"The API's document does not allow that. {error.field}: {error.problem}."


def _rival(best: Reading, others: Sequence[Reading]) -> Reading | None:
    """The likeliest other read for names of unsaid kind, if it costs two more calls at most."""
    sought, calls = best.sought(), {each.action for each in best.walk()}
    is_open = sought and not (best.action.operation.write or "looked-up:beside" in best.features)
    for other in others if is_open else ():
        is_near = other.probability > best.probability / 8 and not (other.missing() or other.action.operation.write)
        differs = other.sought().keys() == sought.keys() and other.sought() != sought
        if is_near and differs and len({each.action for each in other.walk()} - calls) <= 2:
            return other
    return None
