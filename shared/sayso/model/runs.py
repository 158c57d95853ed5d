"""The executor's record of an approved plan: each step's intent is stored before it is sent, and then its result."""

from typing import Any, Self

from pydantic import BaseModel, Field

from sayso.model.formats import Timestamp, Versioned
from sayso.model.plans import Call
from sayso.model.records import StepStatus
from sayso.model.replies import Reply


class StepReport(BaseModel):
    status: StepStatus = "pending"
    attempts: int = 0
    target: str | None = Field(None, description="The path and query, if references changed them.")
    http_status: int | None = None
    error: str = ""
    summary: str = Field("", description="The reply in short, in Markdown.")
    uncertain: bool = Field(False, description="A write that did not succeed, but may have taken effect.")
    idempotency_key: str | None = None


class StepRun(StepReport):
    sent: Call | None = Field(None, description="The call, if references made it differ from the plan's.")
    sent_at: Timestamp | None = None
    answered_at: Timestamp | None = None
    # A small reply is kept here, and a large one in a document of its own.
    reply: Reply | None = None
    reply_id: str | None = None


class LateResult(Versioned):
    """What an executor learnt after another had taken its run over."""

    step: int
    result: StepRun


class Run(Versioned):
    plan_id: str
    session_id: str
    # Only the owner writes, until `deadline` passes and a rival takes over.
    owner: str
    deadline: Timestamp
    revision: int = 0
    steps: list[StepRun]
    # What later steps refer to in earlier replies, by `value_key`.
    values: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def begin(cls, plan_id: str, session_id: str, steps: int, owner: str, now: Timestamp) -> Self:
        return cls(
            plan_id=plan_id, session_id=session_id, owner=owner, deadline=now, steps=[StepRun() for _ in range(steps)]
        )

    @property
    def current(self) -> int | None:
        """The index of the step to work on, or None once the run has ended."""
        for index, step in enumerate(self.steps):
            if step.status != "completed":
                return index if step.status in ("pending", "in_progress") else None
        return None

    def stop(self, error: str, *, write: bool) -> None:
        """End the run at its current step. `write` says whether that step is one."""
        if (index := self.current) is None:
            return
        step = self.steps[index]
        step.uncertain = write and (step.uncertain or step.status == "in_progress")
        step.status = "unknown" if step.uncertain else "failed"
        step.error = error


def value_key(step: int, pointer: str) -> str:
    return f"{step}:{pointer}"
