"""The record that stays: plans, messages, and how each task ended."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from sayso.model.formats import Timestamp, Versioned
from sayso.model.plans import Proposal

PlanStatus = Literal["pending", "approved", "in_progress", "completed", "failed", "rejected"]
StepStatus = Literal["pending", "in_progress", "completed", "failed", "unknown", "skipped"]
AgentType = Literal["human", "planner", "approval", "executor"]
MessageKind = Literal["said", "plan", "notice", "progress", "result", "question", "help", "error"]


class Vote(BaseModel):
    user: str
    decision: Literal["approve", "reject"]
    at: Timestamp


class PlanRecord(Versioned):
    id: str
    session_id: str
    user: str
    request: str = Field(description="The words that started the task.")
    description: str
    created_at: Timestamp
    status: PlanStatus = "pending"
    reason: str | None = Field(None, description="Why it was rejected, or failed without running.")
    proposal: Proposal | None = Field(None, description="What was shown. Null until then.")
    help: Literal["failed", "unknown"] | None = Field(None, description="Set if suggested after such a step.")
    follows: str | None = Field(None, description="The plan whose failure this one carries on from.")
    votes: list[Vote] = Field(default_factory=list)
    step_statuses: list[StepStatus] = Field(default_factory=list, description="Empty until its run reports.")
    revision: int = 0


class Message(BaseModel):
    """One entry of a session's conversation, the same over HTTP, WebSocket and NATS.

    `metadata` always has `format`, `session_id`, `seq`, `kind` and `state`. `state` is the session's, on the last
    of the messages that were said together, and null on the others.
    """

    plan_id: str = Field(min_length=1)
    agent_name: str = Field(min_length=1)
    agent_type: AgentType
    content: str = Field(min_length=1)
    timestamp: Timestamp
    metadata: dict[str, Any]


class Outcome(Versioned):
    """One row of `tool_performance.csv`."""

    task_id: str
    session_id: str
    plan_id: str
    user: str
    query: str
    answer: str
    result: Literal["success", "failure"]
    started_at: Timestamp
    ended_at: Timestamp
    lifelines_used: int
    final_state: dict[str, Any]


class SetAside(Versioned):
    """A NATS message that no service could act on."""

    id: str
    subject: str
    reason: str
    payload: str
    at: Timestamp
