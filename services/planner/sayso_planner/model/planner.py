"""Asks the model, checks its answer, and asks again with the fault, a bounded number of times."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sayso.config import Config
from sayso.contracts.planning import Ask, Draft
from sayso.errors import ConfigError, StepError
from sayso.model.steps import Route, Step
from sayso.openapi import Catalog
from sayso.openapi.model import Operation
from sayso.render.text import code, inline, shorten
from sayso_planner.interface import Lookup
from sayso_planner.model.answers import Answer, read_answer
from sayso_planner.model.client import Client, ModelError
from sayso_planner.model.operations import Menu, purpose, required_by
from sayso_planner.model.prompt import INSTRUCTIONS, correction, situation
from sayso_planner.model.review import Review
from sayso_planner.model.shape import closed_shape, open_shape
from sayso_planner.validator import UnsourcedError

ATTEMPTS = 3
# On the low side, since paths and JSON split into more tokens than prose does.
_CHARACTERS_PER_TOKEN = 3
# Ollama cuts a prompt beyond its default of 4,096 tokens without an error.
_CONTEXT_TOKENS = {"ollama": 4096, "openai": 16384, "anthropic": 16384}


class ModelPlanner:
    def __init__(self, config: Config, catalog: Catalog) -> None:
        self._config = config
        self._catalog = catalog
        self._menu = Menu(config, catalog)
        self._tokens = config.planner.context_tokens or _CONTEXT_TOKENS[config.planner.provider]
        self._client: Client | ConfigError
        try:
            self._client = Client(config.planner)
        except ConfigError as error:
            self._client = error

    async def plan(self, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        settings = self._config.planner
        if isinstance(self._client, ConfigError):
            return _error(ask, str(self._client))
        if not self._catalog.operations:
            return Draft(kind="no_plan", goal=_goal(ask), reply="The configured APIs have no operations to call.")
        try:
            async with asyncio.timeout(settings.timeout_seconds):
                return await self._attempts(self._client, ask, lookups)
        except ModelError as error:
            return _error(ask, str(error))
        except TimeoutError:
            problem = f"The model {settings.model} timed out: no plan within {settings.timeout_seconds:g} seconds."
            return _error(ask, f"{problem} Try again, or raise timeout_seconds under [planner].")

    async def _attempts(self, client: Client, ask: Ask, lookups: Sequence[Lookup]) -> Draft:
        operations, prompt = await asyncio.to_thread(self._prompt, ask, lookups)
        review = Review(ask, lookups, self._catalog, self._config)
        may_be_new = ask.cause in ("feedback", "answer")
        faults: list[StepError] = []
        allowed, remark, blocked = operations, "", None
        for _ in range(ATTEMPTS):
            shape = (
                closed_shape(operations, allowed, may_be_new)
                if client.enforces_schema
                else open_shape(operations, may_be_new)
            )
            text = await client.answer(INSTRUCTIONS, f"{prompt}\n\n{remark}".rstrip(), shape, self._tokens // 4)
            try:
                answer = read_answer(text, self._catalog)
                draft = (
                    await asyncio.to_thread(review.draft, answer, blocked)
                    if answer.steps
                    else _reply(answer, operations)
                )
            except StepError as fault:
                faults.append(fault)
                remark = correction(text, str(fault))
                if isinstance(fault, UnsourcedError) and fault.place.identifies and not lookups:
                    aim = fault.place.operation
                    blocked = Route(api=aim.api, method=aim.method, path=aim.path)
                    # Told that it made an id up, a small model makes up another. Leave it only lookups.
                    allowed = [each for each in operations if not each.write and "{" not in each.path] or operations
                continue
            memo = {"next": [route.model_dump() for route in draft.next]}
            return draft.model_copy(update={"goal": _goal(ask, answer.new_task), "memo": memo})
        return _given_up(ask, faults, operations)

    def _prompt(self, ask: Ask, lookups: Sequence[Lookup]) -> tuple[list[Operation], str]:
        """A quarter of the context is for the answer, and a quarter for the instructions, schema and a correction."""
        characters = self._tokens // 2 * _CHARACTERS_PER_TOKEN
        context = situation(ask, lookups, self._config, characters // 2)
        menu = self._menu.for_request(_goal(ask), self._in_play(ask), characters // 2)
        return list(menu), "\n".join(["Operations:", *menu.values(), "", context])

    def _in_play(self, ask: Ask) -> list[Operation]:
        """What the last draft used or announced, which "and that one too" would not find by search."""
        steps = [Step(**route) for route in ask.memo.get("next", [])]
        found = []
        for step in [*steps, *(ask.previous if ask.cause != "lookups" else [])][:3]:
            with suppress(StepError):
                found.append(self._catalog.find(step))
        return found


def _goal(ask: Ask, new_task: bool = False) -> str:
    """Always the user's own words: the validator counts the goal as a source."""
    if ask.cause == "lookups":
        return ask.goal or ask.message
    return ask.message if new_task or ask.cause == "request" or not ask.goal else f"{ask.goal}; {ask.message}"


def _error(ask: Ask, message: str) -> Draft:
    return Draft(kind="error", goal=_goal(ask), reply=inline(message))


def _reply(answer: Answer, operations: Sequence[Operation]) -> Draft:
    words = inline(shorten(answer.reply, 1500))
    if "?" in words:
        return Draft(kind="question", reply=f"The model asks: {words}")
    why = f"There is no plan. The model says: {words}" if words else "The model found no plan for that request."
    return Draft(kind="no_plan", reply=f"{why}\n\n{_abilities(operations)}")


def _given_up(ask: Ask, faults: Sequence[StepError], operations: Sequence[Operation]) -> Draft:
    """A question, if the model made up a value that the call needs. An optional one is not the user's to supply."""
    invented = [fault.place for fault in faults if isinstance(fault, UnsourcedError)]
    if field := next((each for each in invented if each.identifies or each.name in required_by(each.operation)), None):
        operation = field.operation
        need = f"{code(field.name or 'the body')} for {code(f'{operation.method} {operation.path}')}"
        reply = f"I need {need}, and the model's value came from neither you nor a lookup. What should it be?"
        return Draft(kind="question", goal=_goal(ask), reply=reply)
    why = f"The model gave no valid plan in {ATTEMPTS} tries. The last fault: {inline(shorten(str(faults[-1]), 400))}"
    return Draft(kind="no_plan", goal=_goal(ask), reply=f"{why}\n\n{_abilities(operations)}")


def _abilities(operations: Sequence[Operation]) -> str:
    lines = [f"- {inline(purpose(each))} ({code(f'{each.method} {each.path}')})" for each in operations[:8]]
    return "\n".join(["Among the things that I can do:", "", *lines])
