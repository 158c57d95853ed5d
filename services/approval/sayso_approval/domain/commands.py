"""What each command does in each state."""

from sayso import limits
from sayso.contracts.commands import Decide, Say, Submit
from sayso.errors import SaysoError, StepError
from sayso.model.sessions import RESTING, WAITING
from sayso.policy.rules import DeniedError
from sayso.render import plan_text, text
from sayso_approval.domain import keywords, planning, proposing, voting
from sayso_approval.domain.change import Change, RefusedError
from sayso_approval.domain.recovery import answers, prompt
from sayso_approval.domain.session import Session


def on_say(change: Change, say: Say) -> None:
    session, word = change.session, keywords.keyword(say.message)
    if "request" not in say.roles and word not in keywords.APPROVING | keywords.REJECTING:
        raise RefusedError("forbidden", "You do not have the request role. Ask the operator for it.")
    if say.history and session.state in RESTING:
        session.history = say.history
    if session.state == "awaiting_help":
        answers.on_message(change, say)
    elif _repeats_an_answer(session, say):
        change.hear(say, say.message)
        _without_effect(change, "That question has been answered, so this did nothing.")
    elif word in keywords.APPROVING or (word in keywords.HELPING and session.state not in ("planning", *WAITING)):
        _on_approving_word(change, say)
    elif session.state == "executing":
        _queue(change, say)
    elif word in keywords.REJECTING:
        _on_rejecting_word(change, say)
    elif session.state in RESTING:
        planning.begin(change, say, say.message)
    else:
        planning.revise(change, say, say.message)


def _repeats_an_answer(session: Session, say: Say) -> bool:
    """The second tap of an answer to a failure, which would otherwise be a request or feedback."""
    if session.answered != keywords.signature(say) or session.answered[1] in keywords.APPROVING | keywords.REJECTING:
        return False
    return session.state != "awaiting_approval" or not keywords.sent_after_presentation(session, say)


def _on_approving_word(change: Change, say: Say) -> None:
    session = change.session
    if session.state != "awaiting_approval":
        return _nothing_pending(change, say)
    change.hear(say, say.message)
    if say.plan_id not in (None, change.plan.id) or not keywords.sent_after_presentation(session, say):
        return _without_effect(
            change, "That was not an answer to the plan that is pending now, so it approved nothing."
        )
    try:
        voting.check_voter(change, say)
    except RefusedError as error:
        return change.say("notice", str(error))
    keywords.hold_against_double_tap(change, say)
    return voting.approve(change, say)


def _on_rejecting_word(change: Change, say: Say) -> None:
    session = change.session
    if session.state in RESTING:
        session.question = None
        return _nothing_pending(change, say)
    change.hear(say, say.message)
    # One that waited for a run to end names that run's plan, and is meant to stop what follows from it.
    if session.state == "awaiting_approval" and say.plan_id not in (None, change.plan.id):
        return _without_effect(change, "That named another plan, so this one is still pending.")
    return voting.reject(change, say)


def _without_effect(change: Change, notice: str) -> None:
    """The notice becomes the turn's reply, so a pending plan is shown again with it."""
    proposal = change.session.turn().proposal
    change.say("notice", f"{notice}\n\n{plan_text.plan_text(proposal)}" if proposal else notice)


def _nothing_pending(change: Change, say: Say) -> None:
    session = change.session
    if session.plan_id is None:
        # Every message belongs to a plan.
        change.open_plan(say.message)
        change.close_plan("failed", "no_plan")
    change.hear(say, say.message)
    if session.state in RESTING:
        why = "The last plan expired; ask again for a new one." if session.ending == "expired" else "Ask for something."
    else:
        why = "The approved plan is running." if session.state == "executing" else "The plan is still being made."
    change.say("notice", f"Nothing is pending: there is no plan to approve or discard, so that ran nothing. {why}")


def _queue(change: Change, say: Say) -> None:
    if len(change.session.queued) >= limits.QUEUED_MESSAGES:
        waiting = f"{limits.QUEUED_MESSAGES} messages are already waiting for the running plan to end"
        raise RefusedError("conflict", f"{waiting}. Send this one again when it has.")
    change.session.queued = [*change.session.queued, say]
    change.say("progress", "The approved plan is running and cannot be changed. Your message is next.")


def on_submit(change: Change, submit: Submit) -> None:
    session = change.session
    _check_may_submit(change, submit)
    try:
        proposal = proposing.prepare(change, submit.description, submit.steps)
    except SaysoError as error:
        if isinstance(error, StepError) or session.state not in RESTING:
            raise RefusedError("forbidden" if isinstance(error, DeniedError) else "invalid", str(error)) from None
        _open_submitted(change, submit)
        return proposing.refuse(change, error)
    if session.state != "awaiting_help":
        if submit.replaces and change.plan.proposal:
            proposal = proposing.in_place_of(change.plan.proposal, proposal)
        _open_submitted(change, submit)
        return proposing.present(change, proposal)
    change.task.editors = sorted({*change.task.editors, submit.user})
    change.hear(submit, submit.description)
    supplied = {"steps": [step.model_dump(exclude_defaults=True) for step in submit.steps]}
    return answers.take_plan(change, proposal.model_copy(update={"goal": change.task.goal}), supplied)


def _check_may_submit(change: Change, submit: Submit) -> None:
    session = change.session
    if not submit.replaces and "request" not in submit.roles:
        raise RefusedError("forbidden", "You do not have the request role. Ask the operator for it.")
    if session.state == "executing":
        raise RefusedError("conflict", "A plan is running in this session. Wait for it, or use another session.")
    if submit.replaces and (session.plan is None or session.plan.id != submit.replaces):
        raise RefusedError(
            "conflict", "The plan to replace is no longer pending. Read the session for the current one."
        )


def _open_submitted(change: Change, submit: Submit) -> None:
    old = change.close_plan("rejected", "superseded") if change.session.plan else None
    if old is None:
        change.start_task(submit.description)
    if not submit.replaces or (old and old.proposal and old.proposal.phase == "execution"):
        # The planner's notes would describe steps that these replace.
        change.session.question, change.session.memo = None, {}
    change.task.editors = sorted({*change.task.editors, submit.user})
    change.open_plan(submit.description)
    change.hear(submit, submit.description)
    change.remember("user", submit.description)
    if old:
        planning.say_replaced(change, old.id)


def on_decide(change: Change, decide: Decide) -> None:
    plan = change.session.plan
    if plan is None or plan.id != decide.plan_id or plan.status != "pending":
        expired = change.session.ending == "expired" and plan is None and change.session.plan_id == decide.plan_id
        why = "has expired. Ask again for a new one" if expired else "is not pending. Read it to see what became of it"
        raise RefusedError("conflict", f"This plan {why}.")
    if plan.proposal and decide.digest not in (None, plan.proposal.digest):
        raise RefusedError("conflict", "The digest differs from the pending plan's. Read the plan again, then decide.")
    (_approve if decide.decision == "approve" else _reject)(change, decide)


def _approve(change: Change, decide: Decide) -> None:
    helping = change.session.state == "awaiting_help"
    if helping:
        answers.check_acceptable(change)
    if change.plan.proposal is None or decide.digest is None:
        raise RefusedError("conflict", "This plan had not been presented yet. Read it when it is, then decide.")
    voting.check_voter(change, decide)
    change.hear(decide, f"approve: {decide.feedback}" if decide.feedback else "approve", decide.plan_id)
    (answers.accept if helping else voting.approve)(change, decide)


def _reject(change: Change, decide: Decide) -> None:
    helping = change.session.state == "awaiting_help"
    if decide.feedback and not helping:
        voting.record_rejection(change, decide)
        return planning.revise(change, decide, decide.feedback)
    change.hear(decide, f"reject: {decide.feedback}" if decide.feedback else "reject", decide.plan_id)
    if not helping:
        return voting.reject(change, decide)
    if not decide.feedback:
        return answers.give_up(change, decide)
    voting.record_rejection(change, decide)
    change.task.advisers = sorted({*change.task.advisers, decide.user})
    supplied = {"option": "modify", "steps": decide.feedback.splitlines()}
    return answers.modify_in_words(change, decide.feedback, prompt.open_help(change).remaining, supplied)


def tell_refusal(change: Change, say: Say, error: RefusedError) -> None:
    """A NATS client sees nothing but its session's messages."""
    if change.session.plan_id is None:
        change.open_plan(say.message)
        change.close_plan("failed", "error")
    change.hear(say, say.message)
    change.say("error", text.inline(str(error)))
