"""What callers are shown of a plan, put together from its record and its run."""

from typing import Literal

from pydantic import BaseModel, Field

from sayso.model.formats import Timestamp, Uuid
from sayso.model.messages import Message
from sayso.model.plans import Call, Proposal
from sayso.model.records import PlanRecord, PlanStatus, Vote
from sayso.model.results import StepResult as StepResult
from sayso.model.runs import Run, StepRun, StepStatus

LIVE: tuple[PlanStatus, ...] = ("approved", "in_progress")


class PlanStep(BaseModel):
    id: str = Field(description="Its number, counted from 1.")
    description: str
    agent: str
    status: StepStatus


class Plan(BaseModel):
    id: Uuid
    session_id: Uuid
    description: str
    status: PlanStatus
    steps: list[PlanStep]


class PlanWithMessages(BaseModel):
    plan: Plan
    messages: list[Message]
    m_plan: None
    team: None
    streaming_message: None


class PlanEntry(Plan):
    user: str
    created_at: Timestamp
    reason: str | None = Field(description="Why it was rejected, or failed without running.")
    help: Literal["failed", "unknown"] | None = Field(description="Set if it was suggested after such a step.")
    follows: str | None = Field(description="The plan whose failure this one carries on from.")
    proposal: Proposal | None = Field(description="What was shown. Null until then.")
    votes: list[Vote]


class PlanPage(BaseModel):
    plans: list[PlanEntry]
    next_cursor: str | None


class PlanDetail(PlanEntry):
    request: str = Field(description="The words that started the task.")
    results: list[StepResult]


def calls_of(record: PlanRecord) -> list[Call]:
    return record.proposal.steps if record.proposal else []


def step_statuses(record: PlanRecord, run: Run | None) -> list[StepStatus]:
    if run and record.status in LIVE:
        return [step.status for step in run.steps]
    untouched: StepStatus = "pending" if record.status in ("pending", *LIVE) else "skipped"
    return record.step_statuses + [untouched] * (len(calls_of(record)) - len(record.step_statuses))


def plan(record: PlanRecord, run: Run | None) -> Plan:
    steps = [
        PlanStep(id=str(n), description=call.description or f"{call.method} {call.target}", agent="executor", status=s)
        for n, (call, s) in enumerate(zip(calls_of(record), step_statuses(record, run), strict=False), 1)
    ]
    status = "in_progress" if run and record.status in LIVE else record.status
    return Plan(id=record.id, session_id=record.session_id, description=record.description, status=status, steps=steps)


def entry(record: PlanRecord, run: Run | None) -> PlanEntry:
    return PlanEntry(**(vars(record) | vars(plan(record, run))))


def result(call: Call, status: StepStatus, step: StepRun, late: StepRun | None) -> StepResult:
    return StepResult.of(step.sent or call, status, step, late)
