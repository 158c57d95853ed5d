"""A session's live state. History has collections of its own."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sayso import limits
from sayso.contracts.commands import Say
from sayso.contracts.planning import Utterance
from sayso.model.formats import Timestamp
from sayso.model.plans import Phase
from sayso.model.sessions import SessionView
from sayso.model.steps import PlannedStep, Route

Option = Literal["modify", "custom", "json"]


class Help(BaseModel):
    """A failure that the user has been asked about."""

    model_config = ConfigDict(frozen=True)

    plan_id: str
    # What ran and what failed, in Markdown.
    report: str
    unknown: bool
    # The failed step and those after it, with what they took from earlier replies filled in.
    remaining: list[PlannedStep]
    phase: Phase
    next: list[Route]
    # An option that was chosen without its content, which the next message brings.
    expecting: Option | None = None


class Task(BaseModel):
    """One request, from when it is made until the session rests."""

    id: str
    request: str
    started_at: Timestamp
    goal: str = ""
    # The user's latest words to the planner.
    message: str
    # The resolution plans that have run.
    lookups: list[str] = Field(default_factory=list)
    rounds: int = 0
    revisions: int = 0
    repeats: int = 0
    # The digest of the plan that the latest feedback turned down.
    turned_down: str | None = None
    # Those who shaped the plan, by editing it and by feedback.
    editors: list[str] = Field(default_factory=list)
    advisers: list[str] = Field(default_factory=list)
    # The digests of single writes from runs that failed: those that succeeded, and those that may have happened,
    # each with its idempotency key.
    written: list[str] = Field(default_factory=list)
    doubtful: dict[str, str | None] = Field(default_factory=dict)
    lifelines_used: int = 0
    help: Help | None = None
    # What the user supplied after a failure, and whether the live plan is still that.
    user_plan: dict[str, Any] | None = None
    on_user_plan: bool = False

    @property
    def lifelines_left(self) -> int:
        return limits.LIFELINES - self.lifelines_used


class Question(BaseModel):
    """What an answer to the planner's question carries on from."""

    model_config = ConfigDict(frozen=True)

    goal: str
    lookups: list[str]


class Session(SessionView):
    task: Task | None = None
    # When the present state stops waiting. None at rest.
    deadline: Timestamp | None = None
    # Why the latest task ended.
    ending: str = ""

    # Context for the planner.
    history: list[Utterance] = Field(default_factory=list)
    previous: list[PlannedStep] = Field(default_factory=list)
    memo: dict[str, Any] = Field(default_factory=dict)
    question: Question | None = None

    # The message that presented the pending plan or question. Only what was sent after it can answer it.
    presented_seq: int = 0
    presented_at: Timestamp | None = None
    # The plan id and the start of the latest answer to a failure. A repeat of it cannot answer the next failure too.
    answered: tuple[str | None, str] | None = None
    # Nothing new is presented before this.
    hold_until: Timestamp | None = None
    said_at: Timestamp | None = None
    # Messages that came while a plan ran, and wait for it and for any help that it needs.
    queued: list[Say] = Field(default_factory=list)
    trace: dict[str, str] = Field(default_factory=dict)
