"""Asking the planner, and acting on its answer."""

from collections.abc import Sequence
from typing import Any

from sayso import limits
from sayso.contracts.commands import Command
from sayso.contracts.events import PlanRequested
from sayso.contracts.planning import Ask, Draft
from sayso.errors import SaysoError
from sayso.model.plans import digest_of
from sayso.model.renumbering import without_steps
from sayso.model.steps import Step, references
from sayso.render import text
from sayso_approval.domain import proposing
from sayso_approval.domain.change import Change
from sayso_approval.domain.recovery import prompt
from sayso_approval.domain.session import Question

_LOOKUPS_KEPT = 2 * limits.LOOKUP_ROUNDS


def begin(change: Change, command: Command, message: str) -> None:
    """Start a task. After the planner's question, it carries on from what was looked up."""
    question, change.session.question = change.session.question, None
    change.start_task(message)
    if question:
        change.task.goal, change.task.lookups = question.goal, question.lookups
    change.open_plan(message)
    change.hear(command, message)
    request(change, cause="answer" if question else "request")
    change.remember("user", message)


def revise(change: Change, command: Command, feedback: str) -> None:
    """Replace the live plan with one planned from the feedback."""
    task, old = change.task, change.close_plan("rejected", "superseded")
    task.goal = task.goal or task.request
    task.message, task.rounds, task.help, task.on_user_plan = feedback, 0, None, False
    task.revisions += 1
    task.turned_down = old.proposal.digest if old.proposal else None
    task.advisers = sorted({*task.advisers, command.user})
    change.open_plan(feedback)
    change.hear(command, feedback)
    say_replaced(change, old.id)
    if task.revisions > limits.REVISIONS:
        give_up(
            change, f"The plan has been revised {limits.REVISIONS} times. Ask again, with all of it in one request."
        )
    else:
        request(change, cause="feedback")
    change.remember("user", feedback)


def say_replaced(change: Change, plan_id: str) -> None:
    notice = "The previous plan was replaced, and none of its calls was sent."
    change.say("notice", notice, plan_id=plan_id, reason="superseded", replaced_by=change.plan.id)


def note_lookups(change: Change, plan_id: str) -> None:
    change.task.lookups = [*change.task.lookups, plan_id][-_LOOKUPS_KEPT:]


def go_on_from_lookups(change: Change) -> None:
    change.task.rounds += 1
    change.open_plan(change.task.goal)
    request(change, cause="lookups")


def request(change: Change, lines: Sequence[Step | str] = (), **context: Any) -> None:
    session, task = change.session, change.task
    known = {"goal": task.goal, "history": session.history, "previous": session.previous, "memo": session.memo}
    ask = Ask(message=task.message, **(known | context))
    change.enter("planning", change.world.config.approval.planning_seconds)
    change.publish(PlanRequested, change.plan.id, ask=ask, lookups=task.lookups, lines=list(lines))
    if len(change.events[-1].model_dump_json().encode()) > limits.EVENT_BYTES:
        change.events.pop()
        session.previous, session.memo = [], {}
        give_up(change, "The request and the plan before it are too large to plan from together. Ask again.")


def on_draft(change: Change, draft: Draft) -> None:
    task = change.task
    change.session.memo = draft.memo
    if draft.kind != "plan":
        return _without_plan(change, draft)
    if draft.phase == "resolution" and task.rounds >= limits.LOOKUP_ROUNDS:
        return give_up(change, f"{task.rounds} rounds of lookups did not lead to a plan. Ask again, more exactly.")
    goal = draft.goal.strip() or task.goal or task.request
    try:
        proposal = proposing.prepare(change, goal, _not_yet_done(change, draft), draft.phase, draft.next)
    except SaysoError as error:
        return _back_to_help(change, text.inline(str(error))) if task.help else proposing.refuse(change, error)
    repeated, task.turned_down = proposal.digest == task.turned_down, None
    task.repeats = task.repeats + 1 if repeated else 0
    if task.repeats >= limits.REPEATS:
        return give_up(change, "The planner keeps making the same plan. Ask in other words, or submit the steps.")
    preface = "This is the same plan as before: the feedback did not change it." if repeated else ""
    return proposing.present(change, proposal, by="planner", preface=prompt.USING_STORED if task.help else preface)


def _not_yet_done(change: Change, draft: Draft) -> Sequence[Step]:
    """A planner that starts again from the goal does not know which of its writes have succeeded."""
    if not change.task.written:
        return draft.steps
    calls = change.world.catalog.check(draft.steps)
    done = {number for number, call in enumerate(calls, 1) if digest_of([call]) in change.task.written}
    # One that has to stay is shown with a warning.
    done -= {reference.step for call in calls for reference in references(call)}
    return without_steps(draft.steps, done) or draft.steps


def on_silence(change: Change) -> None:
    seconds = change.world.config.approval.planning_seconds
    reply = f"No planner answered within {seconds:g} seconds. Check that one is running, then ask again."
    _without_plan(change, Draft(kind="error", reply=reply))


def give_up(change: Change, reply: str) -> None:
    _without_plan(change, Draft(kind="no_plan", reply=reply))


def _without_plan(change: Change, draft: Draft) -> None:
    task = change.task
    reply = text.shorten(draft.reply.strip(), 20_000) or "No plan was found. Ask in other words."
    if task.help:
        return _back_to_help(change, reply)
    change.close_plan("failed", draft.kind)
    if draft.kind == "no_plan" and not (task.revisions or task.rounds):
        # What followed a question was no answer to it.
        task.goal = task.request
    if draft.kind == "question":
        change.session.question = Question(goal=draft.goal or task.goal or task.request, lookups=task.lookups)
    change.say("question" if draft.kind == "question" else "error", reply, by="planner", reason=draft.kind)
    return change.end_task("failed" if draft.kind == "error" else "idle", draft.kind, reply)


def _back_to_help(change: Change, why: str) -> None:
    """The user's steps could not be planned, so nothing was retried and the lifeline is given back."""
    change.close_plan("failed", "no_plan")
    change.task.lifelines_used -= 1
    change.task.on_user_plan = False
    prompt.ask_for_help(change, preface=f"Those steps could not be planned.\n\n{why}")
