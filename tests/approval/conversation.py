"""Drives `decide` with no I/O, standing in for the planner and the executor."""

import itertools
from datetime import UTC, datetime, timedelta
from functools import cache

from sayso.config import Config
from sayso.contracts.commands import Decide, Say, Submit
from sayso.contracts.events import PlanApproved, PlanCompleted, PlanFailed, PlanProposed, PlanRequested
from sayso.contracts.planning import Draft
from sayso.model.runs import StepReport
from sayso.openapi import load_catalog
from sayso_approval.domain.change import World
from sayso_approval.domain.decide import Tick, decide
from sayso_approval.domain.session import Session
from tests.harness.target import DOCUMENT

BOTH = ["request", "approve"]
SESSION = "00000000-0000-4000-8000-000000000001"
_APIS = {"shop": {"spec": str(DOCUMENT), "base_url": "http://127.0.0.1:1/v1"}}


@cache
def catalog():
    return load_catalog(Config(apis=_APIS))


def world(missing_credentials=None, **settings):
    return World(Config(apis=_APIS, **settings), catalog(), missing_credentials or {})


class Conversation:
    def __init__(self, **settings):
        self.world = world(**settings)
        self.session = Session(id=SESSION, user="ada")
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.messages, self.events, self.outcomes, self.plans = [], [], [], {}
        self._ids = itertools.count()

    def apply(self, input):
        self.now += timedelta(milliseconds=10)
        before = self.session.model_dump_json()
        change = decide(self.session, input, self.now, self.world)
        assert self.session.model_dump_json() == before, "decide changed its argument"
        self.session = Session.model_validate_json(change.session.model_dump_json())
        self.messages += change.messages
        self.events += change.events
        self.outcomes += change.outcomes
        self.plans |= change.plans
        return self.session.turn()

    def stamp(self, user="ada", roles=BOTH):
        return {"id": f"input-{next(self._ids)}", "session_id": SESSION, "user": user, "roles": roles}

    def saying(self, message, roles=BOTH, **fields):
        return Say(**self.stamp(roles=roles), message=message, **{"sent_at": self.now, **fields})

    def say(self, message, **fields):
        return self.apply(self.saying(message, **fields))

    def submit(self, *steps, user="ada", **fields):
        return self.apply(Submit(**self.stamp(user), description="Do it", steps=steps, **fields))

    def deciding(self, decision="approve", user="ada", roles=BOTH, **fields):
        plan = self.session.plan
        known = {"plan_id": plan.id, "digest": plan.proposal and plan.proposal.digest} if plan else {}
        return Decide(**self.stamp(user, roles), decision=decision, **(known | fields))

    def decide(self, *arguments, **fields):
        """The kind of refusal, or None."""
        self.apply(self.deciding(*arguments, **fields))
        refusal = self.session.receipts[-1].refusal
        return refusal and refusal.kind

    def draft(self, *steps, **fields):
        """Answer the latest request to the planner."""
        request = self.last(PlanRequested)
        draft = Draft(**{"kind": "plan", "steps": steps, **fields})
        return self.apply(PlanProposed(id=f"d-{request.id}", session_id=SESSION, plan_id=request.plan_id, draft=draft))

    def ending(self, plan_id, *reports, values=None):
        """How a run ends: `reports` are its steps up to the one that stops it, or none if all succeed."""
        count = len(self.plans[plan_id].proposal.steps)
        steps = [*reports, *[StepReport()] * (count - len(reports))] if reports else [OK] * count
        kind = PlanFailed if reports else PlanCompleted
        return kind(id=f"end-{plan_id}", session_id=SESSION, plan_id=plan_id, steps=steps, values=values or {})

    def run(self, *reports, values=None):
        return self.apply(self.ending(self.last(PlanApproved).plan_id, *reports, values=values))

    def wait(self, seconds, *, sweep=False):
        self.now += timedelta(seconds=seconds)
        return self.apply(Tick(f"tick-{next(self._ids)}", SESSION)) if sweep else None

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind):
        return self.all(kind)[-1]

    @property
    def approved(self):
        """The requests of each plan that was approved."""
        plans = (self.plans[event.plan_id] for event in self.all(PlanApproved))
        return [lines(plan.proposal) for plan in plans]


def lines(proposal):
    return [f"{call.method} {call.target}" for call in proposal.steps]


OK = StepReport(status="completed", attempts=1, http_status=200)
REFUSED = StepReport(status="failed", attempts=1, http_status=409, summary="out of stock")
BROKEN = StepReport(status="failed", attempts=1, http_status=500, uncertain=True)
UNKNOWN = StepReport(status="unknown", attempts=1, uncertain=True)
