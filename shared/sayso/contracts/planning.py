"""What the approval service asks of a planner, and what comes back."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from sayso.model.plans import Phase
from sayso.model.steps import PlannedStep, Route


class Utterance(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Ask(BaseModel):
    """A request and its context.

    `cause` says why the planner is asked now:
    - `request`: `message` starts a task. It may lean on `history`, `previous` and `memo`, as a follow-up does.
    - `feedback`: `message` came while `previous` was pending or still being planned. It may be a new request.
    - `answer`: `message` came after the planner's question. It too may be a new request.
    - `lookups`: the resolution plan `previous` has run. `message` is the user's latest, already seen.
    """

    cause: Literal["request", "feedback", "answer", "lookups"] = "request"
    message: str
    goal: str = Field("", description="The goal so far; empty when a task starts.")
    history: list[Utterance] = Field(default_factory=list, description="What was said before `message`.")
    previous: list[PlannedStep] = Field(default_factory=list, description="The session's latest plan.")
    memo: dict[str, Any] = Field(default_factory=dict, description="The `memo` of the session's latest draft.")


class Draft(BaseModel):
    """A planner's answer: steps, or a `reply` (Markdown) that asks a question or says why there are none."""

    kind: Literal["plan", "question", "no_plan", "error"]
    goal: str = ""
    phase: Phase = "execution"
    steps: list[PlannedStep] = Field(default_factory=list)
    next: list[Route] = Field(default_factory=list)
    reply: str = ""
    memo: dict[str, Any] = Field(default_factory=dict, description="The planner's own notes, kept for it.")
