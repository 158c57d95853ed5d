"""Checked calls, and the immutable plan that an approval covers."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from sayso.model.steps import VALUE_FIELDS, PlannedStep, Route, Step

Phase = Literal["resolution", "execution"]


class Call(PlannedStep):
    """A step that fits its document, with all else that decides what goes on the wire."""

    api: str
    base_url: str
    target: str = Field(description="The real path and query, escaped as sent. A reference shows as a placeholder.")
    content_type: str | None = Field(None, description="How the body is encoded.")
    write: bool = Field(description="False for GET, HEAD and the API's `read_only` operations.")
    max_pages: int = Field(1, description="The most pages of a list that this call may fetch.")

    @field_validator("api")
    @classmethod
    def _plain_json(cls, value: Any) -> Any:
        """Replaces the step's check of every value. A call's have had it, and calls are read back on every hop."""
        return value

    def as_step(self) -> PlannedStep:
        return PlannedStep.model_construct(**{name: getattr(self, name) for name in PlannedStep.model_fields})


def without_derived(step: Any, keep: str = "") -> Any:
    """A step copied from a proposal, without what Sayso added to it."""
    derived = Call.model_fields.keys() - Step.model_fields.keys() - {keep}
    return {key: value for key, value in step.items() if key not in derived} if isinstance(step, dict) else step


class Requirement(BaseModel):
    """What the policy asks before a plan may run."""

    model_config = ConfigDict(frozen=True)

    approvals: int = 1
    self_approval: bool = True
    rules: list[str] = Field(default_factory=list, description="The `match` of each rule that applied.")

    def covers(self, other: "Requirement") -> bool:
        """Whoever meets this has met `other`."""
        return self.approvals >= other.approvals and (
            other.self_approval or not self.self_approval or not other.approvals
        )


class Proposal(BaseModel):
    """A plan as it is shown for approval."""

    plan_id: str
    goal: str
    phase: Phase
    steps: list[Call]
    next: list[Route] = Field(default_factory=list)
    digest: str
    expires_at: datetime
    policy: Requirement = Requirement()
    approved_by: list[str] = Field(default_factory=list)


_COVERED = ("api", "base_url", "method", "path", "target", "content_type", "write", "max_pages", *VALUE_FIELDS)


def digest_of(calls: Sequence[Call]) -> str:
    """Changes with anything that changes a request, and with nothing else."""
    covered = [[getattr(call, name) for name in _COVERED] for call in calls]
    return hashlib.sha256(json.dumps(covered, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
