"""`decide(session, input, now, world)`: the whole conversation as one pure function."""

from dataclasses import dataclass
from datetime import datetime

from sayso.contracts.commands import Command, Decide, Say, Submit
from sayso.contracts.events import PlanFailed, PlanProposed, RunEnded, RunProgressed
from sayso.model.sessions import WAITING, Receipt, Refusal, State
from sayso_approval.domain import commands, keywords, planning, results, voting
from sayso_approval.domain.change import Change, RefusedError, World
from sayso_approval.domain.session import Session

RECEIPTS_KEPT = 50
_RUN_CHECK_SECONDS = 30


@dataclass(frozen=True)
class Tick:
    """The sweeper found the session due."""

    id: str
    session_id: str


Input = Command | PlanProposed | RunEnded | RunProgressed | Tick


def decide(session: Session, input: Input, now: datetime, world: World) -> Change:
    """The session after `input`, and what has to be stored and published. `session` itself is left as it was."""
    change = Change(session, input.id, now, world)
    overdue = session.deadline is not None and now >= session.deadline
    if overdue and session.state in WAITING:
        voting.expire(change)
    elif session.state in WAITING and world.config.policy:
        voting.apply_current_policy(change)
    match input:
        case Say() | Submit() | Decide() if session.receipt(input.id) is None:
            change = _obey(change, input)
        case PlanProposed() if _is_live(session, "planning", input.plan_id):
            planning.on_draft(change, input.draft)
        case RunEnded() if _is_live(session, "executing", input.plan_id):
            results.on_ended(change, input)
        case RunProgressed() if input.late_status or _is_live(session, "executing", input.plan_id):
            results.on_progress(change, input)
        case Tick() if overdue and session.state == "planning":
            planning.on_silence(change)
        case Tick() if overdue and session.state == "executing":
            change.enter("executing", min(_RUN_CHECK_SECONDS, world.config.approval.start_seconds))
    _take_queued(change)
    if change.messages:
        # On the last alone, so that a client acts on a state once, and only when all that goes with it is said.
        change.messages[-1].metadata["state"] = change.session.state
    return change


def seconds_to_hold(session: Session, input: Input, now: datetime) -> float:
    """How long to wait before deciding on an input that would present something new."""
    if session.hold_until is None or not isinstance(input, PlanProposed | PlanFailed):
        return 0
    return max((session.hold_until - now).total_seconds(), 0)


def may_enter(session: Session, command: Command) -> bool:
    """Others can decide a session's plans, or edit one, but never speak in it."""
    deciding = isinstance(command, Decide) or (isinstance(command, Submit) and command.replaces is not None)
    return command.user == session.user or (deciding and "approve" in command.roles)


def _is_live(session: Session, state: State, plan_id: str) -> bool:
    return session.state == state and session.plan is not None and session.plan.id == plan_id


def _obey(change: Change, command: Command) -> Change:
    before, refusal = change.fork(), None
    try:
        match command:
            case Say():
                commands.on_say(change, command)
            case Submit():
                commands.on_submit(change, command)
            case Decide():
                commands.on_decide(change, command)
    except RefusedError as error:
        change, refusal = before, error.refusal
        if isinstance(command, Say):
            commands.tell_refusal(change, command, error)
    change.session.receipts = with_receipt(change.session, command, refusal)
    return change


def with_receipt(session: Session, command: Command, refusal: Refusal | None = None) -> list[Receipt]:
    receipt = Receipt(id=command.id, fingerprint=command.fingerprint, refusal=refusal)
    return [*session.receipts, receipt][-RECEIPTS_KEPT:]


def _take_queued(change: Change) -> None:
    session = change.session
    while session.queued and _may_take(session, session.queued[0]):
        say, session.queued = session.queued[0], session.queued[1:]
        change.cause = say.id
        commands.on_say(change, say)


def _may_take(session: Session, say: Say) -> bool:
    """It was written before any failure, so it must not be taken for the answer to one, nor undo that answer."""
    if session.state == "executing":
        return False
    troubled = session.task is not None and (session.task.help or session.task.lifelines_used or session.task.doubtful)
    return not troubled or keywords.keyword(say.message) in keywords.REJECTING
