"""The working copy of a session during one decision, and everything that has to follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sayso.config import Config
from sayso.contracts.commands import Command, recent
from sayso.contracts.events import PlanEvent, PlanExpired, PlanRejected
from sayso.contracts.planning import Utterance
from sayso.model import ids
from sayso.model.formats import PUBLIC_FORMAT
from sayso.model.messages import AgentType, Message, MessageKind
from sayso.model.records import Outcome, PlanRecord, PlanStatus
from sayso.model.sessions import Refusal, State
from sayso.openapi import Catalog
from sayso.render import text
from sayso_approval.domain.session import Session, Task

_TICK = timedelta(milliseconds=1)


@dataclass(frozen=True)
class World:
    """What a decision may know besides its session."""

    config: Config
    catalog: Catalog
    missing_credentials: Mapping[str, list[str]] = field(default_factory=dict)


class RefusedError(Exception):
    """The command is answered with this, and whatever it had changed is undone."""

    def __init__(self, kind: Literal["conflict", "forbidden", "invalid"], detail: str) -> None:
        super().__init__(detail)
        self.refusal = Refusal(kind=kind, detail=detail)


class Change:
    """Fields of the session and its task are replaced, never changed in place, so the original stays as it was."""

    def __init__(self, session: Session, cause: str, now: datetime, world: World) -> None:
        self.session = session.model_copy(update={"task": session.task and session.task.model_copy()})
        # The id of the input in hand. New ids derive from it.
        self.cause = cause
        self.now = now
        self.world = world
        self.messages: list[Message] = []
        self.plans: dict[str, PlanRecord] = {}
        self.events: list[PlanEvent] = []
        self.outcomes: list[Outcome] = []

    def fork(self) -> "Change":
        """A copy to go back to."""
        other = Change(self.session, self.cause, self.now, self.world)
        other.messages, other.plans = list(self.messages), dict(self.plans)
        other.events, other.outcomes = list(self.events), list(self.outcomes)
        return other

    @property
    def task(self) -> Task:
        assert self.session.task is not None
        return self.session.task

    @property
    def plan(self) -> PlanRecord:
        assert self.session.plan is not None
        return self.session.plan

    def enter(self, state: State, seconds: float) -> None:
        self.session.state = state
        self.session.deadline = self.now + timedelta(seconds=seconds)

    def start_task(self, request: str) -> None:
        task_id = ids.derived("task", self.session.id, self.cause)
        self.session.task = Task(id=task_id, request=request, message=request, started_at=self.now)
        self.session.answered = None

    def end_task(self, state: State, ending: str, answer: str) -> None:
        """Record the task's one row, and only then forget what the user supplied."""
        task, session = self.task, self.session
        # The row grades Sayso: a task that needed the user's own plan was not its success.
        achieved = state == "done" and task.user_plan is None
        self.outcomes.append(
            Outcome(
                task_id=task.id,
                session_id=session.id,
                plan_id=session.plan_id or "",
                user=session.user,
                query=task.goal or task.request,
                answer=answer,
                result="success" if achieved else "failure",
                started_at=task.started_at,
                ended_at=self.now,
                lifelines_used=task.lifelines_used,
                final_state={
                    "original_goal_achieved": achieved,
                    "user_provided_plan": task.user_plan,
                    "state": state,
                    "ending": ending,
                },
            )
        )
        session.state, session.ending, session.task, session.deadline = state, ending, None, None

    def open_plan(self, description: str, **fields: Any) -> None:
        session = self.session
        plan_id = ids.derived("plan", session.id, self.cause)
        while plan_id in self.plans:
            plan_id = ids.derived("plan", session.id, plan_id)
        session.plan_id, session.retry_key = plan_id, None
        session.plan = self.plans[plan_id] = PlanRecord(
            id=plan_id,
            session_id=session.id,
            user=session.user,
            request=session.task.request if session.task else description,
            description=description,
            created_at=self._next_moment(),
            **fields,
        )

    def update_plan(self, **fields: Any) -> None:
        plan = self.plan
        self.session.plan = self.plans[plan.id] = plan.model_copy(update={**fields, "revision": plan.revision + 1})

    def close_plan(self, status: PlanStatus, reason: str | None = None, **fields: Any) -> PlanRecord:
        """The live plan leaves the session, and stays as history."""
        self.update_plan(status=status, reason=reason, **fields)
        plan, self.session.plan = self.plan, None
        if plan.proposal:
            self.session.previous = [call.as_step() for call in plan.proposal.steps]
        if reason == "expired":
            self.publish(PlanExpired, plan.id)
        elif status == "rejected":
            self.publish(PlanRejected, plan.id, reason=reason)
        return plan

    def discard_plan(self, reason: str, notice: str, **metadata: Any) -> None:
        plan = self.close_plan("rejected", reason)
        self.say("notice", notice, plan_id=plan.id, reason=reason, **metadata)

    def publish(self, kind: type[PlanEvent], plan_id: str, **fields: Any) -> None:
        self.events.append(kind(id=f"{kind.subject}:{plan_id}", session_id=self.session.id, plan_id=plan_id, **fields))

    def hear(self, command: Command, words: str, plan_id: str | None = None) -> None:
        """Put what a person said on the record."""
        self._add("said", words, "human", command.user, plan_id, {"input_id": command.id})

    def say(
        self,
        kind: MessageKind,
        content: str,
        *,
        by: AgentType = "approval",
        plan_id: str | None = None,
        **metadata: Any,
    ) -> None:
        self.session.reply = content
        self._add(kind, content, by, by, plan_id, metadata)
        if kind in ("plan", "result", "question"):
            self.remember("assistant", text.shorten(content, 600))

    def remember(self, role: Literal["user", "assistant"], content: str) -> None:
        self.session.history = recent([*self.session.history, Utterance(role=role, content=content)])

    def mark_presented(self) -> None:
        self.session.presented_seq, self.session.presented_at = self.session.seq, self.now

    def _add(
        self, kind: MessageKind, content: str, by: AgentType, name: str, plan_id: str | None, metadata: dict[str, Any]
    ) -> None:
        session = self.session
        session.seq += 1
        common = {"format": PUBLIC_FORMAT, "session_id": session.id, "seq": session.seq, "kind": kind, "state": None}
        self.messages.append(
            Message(
                plan_id=plan_id or session.plan_id or "",
                agent_name=name,
                agent_type=by,
                content=content,
                timestamp=self._next_moment(),
                metadata=common | metadata,
            )
        )

    def _next_moment(self) -> datetime:
        """Rises within a session, even if replicas' clocks differ."""
        last = self.session.said_at
        self.session.said_at = max(self.now, last + _TICK) if last else self.now
        return self.session.said_at
