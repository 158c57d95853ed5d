"""Plays one request through a planner, and totals the outcomes."""

import json
import math
import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from sayso import limits
from sayso.contracts.planning import Ask, Draft
from sayso.model.steps import VALUE_FIELDS, PlannedStep, Route, Step
from sayso.openapi import Catalog
from sayso_planner.evaluation.cases import Case, Expected
from sayso_planner.evaluation.matching import in_template_form, matches
from sayso_planner.interface import Lookup, Planner


class Outcome(BaseModel):
    request: str
    correct: bool
    # Why it is not correct.
    reason: str
    expected: list[str]
    proposed: list[str]
    next: list[str]
    wrong_writes: list[str]
    # The kind and the text of the planner's last draft.
    kind: str
    reply: str
    # To the first draft.
    seconds: float


class Summary(BaseModel):
    cases: int
    correct: int
    correct_rate: float
    wrong_writes: int
    wrong_write_rate: float
    unplanned: int
    errors: int
    p50_seconds: float
    p95_seconds: float
    misses: list[Outcome]


async def try_case(case: Case, planner: Planner, catalog: Catalog, most_extra: int) -> Outcome:
    started = time.perf_counter()
    first = await planner.plan(Ask(message=case.request), [])
    seconds = time.perf_counter() - started
    steps, last = await _rounds(case, first, planner, catalog)

    known = [in_template_form(call, catalog) for call in case.expected]
    expected = [call for call in known if call]
    writes = [step for step in steps if catalog.find(step).write]
    wrong = [_line(step) for step in writes if not any(matches(step, call) for call in expected)]
    if None in known:
        reason = f"the documents have no {case.expected[known.index(None)]}"
    elif wrong:
        reason = "a wrong write"
    elif last.kind == "error":
        reason = "the planner failed"
    else:
        reason = _route_fault([*steps, *last.next], expected, most_extra)
    return Outcome(
        request=case.request,
        correct=not reason,
        reason=reason,
        expected=[_line(call) for call in case.expected],
        proposed=[_line(step) for step in steps],
        next=[f"{route.method} {route.path}" for route in last.next],
        wrong_writes=wrong,
        kind=last.kind,
        reply=last.reply,
        seconds=round(seconds, 4),
    )


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    seconds = sorted(outcome.seconds for outcome in outcomes)
    correct = sum(outcome.correct for outcome in outcomes)
    wrong = sum(bool(outcome.wrong_writes) for outcome in outcomes)
    return Summary(
        cases=len(outcomes),
        correct=correct,
        correct_rate=round(correct / len(outcomes), 4),
        wrong_writes=wrong,
        wrong_write_rate=round(wrong / len(outcomes), 4),
        unplanned=sum(outcome.kind in ("question", "no_plan") for outcome in outcomes),
        errors=sum(outcome.kind == "error" for outcome in outcomes),
        p50_seconds=seconds[math.ceil(len(seconds) * 0.5) - 1],
        p95_seconds=seconds[math.ceil(len(seconds) * 0.95) - 1],
        misses=[outcome for outcome in outcomes if not outcome.correct],
    )


async def _rounds(case: Case, draft: Draft, planner: Planner, catalog: Catalog) -> tuple[list[PlannedStep], Draft]:
    """Every step proposed, and the last draft. Planning goes on while the case has a reply for each lookup."""
    canned = [(in_template_form(Expected.model_validate(line), catalog), reply) for line, reply in case.replies.items()]
    steps = list(draft.steps)
    lookups: list[Lookup] = []
    for _ in range(limits.LOOKUP_ROUNDS):
        results = [_canned(step, number, canned) for number, step in enumerate(draft.steps, 1)]
        if draft.kind != "plan" or draft.phase != "resolution" or None in results:
            break
        lookups += filter(None, results)
        ask = Ask(cause="lookups", message=case.request, goal=draft.goal, previous=draft.steps, memo=draft.memo)
        draft = await planner.plan(ask, lookups)
        steps += draft.steps
    return steps, draft


def _canned(step: PlannedStep, number: int, replies: Sequence[tuple[Expected | None, Any]]) -> Lookup | None:
    return next((Lookup(step, number, reply) for call, reply in replies if call and matches(step, call)), None)


def _route_fault(route: Sequence[PlannedStep | Route], expected: Sequence[Expected], most_extra: int) -> str:
    if not expected:
        return ""
    if not route:
        return "no plan"
    remaining = iter(route)
    for wanted in expected:
        if not any(matches(call, wanted) for call in remaining):
            return f"lacks {wanted}"
    extra = len(route) - len(expected)
    return f"{extra} extra call{'s' * (extra > 1)}" if extra > most_extra else ""


def _line(call: Step | Expected) -> str:
    values = [json.dumps(value, ensure_ascii=False) for name in VALUE_FIELDS if (value := getattr(call, name))]
    return " ".join([call.method.upper(), call.path, *values])
