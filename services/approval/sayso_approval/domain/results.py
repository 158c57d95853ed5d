"""What a run's end means for its session."""

from collections.abc import Sequence
from contextlib import suppress

from sayso import limits
from sayso.contracts.events import RunEnded, RunProgressed
from sayso.errors import SaysoError
from sayso.model.plans import Call, Proposal, digest_of
from sayso.model.records import PlanRecord
from sayso.model.renumbering import remaining
from sayso.model.runs import StepReport
from sayso.model.steps import Step
from sayso_approval.domain import planning, proposing, reports, voting
from sayso_approval.domain.change import Change
from sayso_approval.domain.recovery import prompt
from sayso_approval.domain.session import Help


def on_progress(change: Change, progress: RunProgressed) -> None:
    if progress.late_status is not None:
        late = reports.late_reply(progress.step, progress.late_status)
        return change.say("notice", late, by="executor", plan_id=progress.plan_id, input_id=progress.id)
    steps, shown = voting.pending(change).steps, change.plan.step_statuses
    if progress.step > len(steps) or "in_progress" in shown[progress.step - 1 :]:
        return None
    statuses = ["completed"] * (progress.step - 1) + ["in_progress"] + ["pending"] * (len(steps) - progress.step)
    change.update_plan(status="in_progress", step_statuses=statuses)
    return change.say("progress", reports.progress(steps, progress.step), by="executor", step=progress.step)


def on_ended(change: Change, ended: RunEnded) -> None:
    proposal = voting.pending(change)
    statuses = ["skipped" if step.status == "pending" else step.status for step in ended.steps]
    failed = next((index for index, status in enumerate(statuses) if status != "completed"), None)
    plan = change.close_plan("completed" if failed is None else "failed", step_statuses=statuses)
    if proposal.phase == "resolution":
        planning.note_lookups(change, plan.id)
    if failed is not None:
        _on_failure(change, plan, proposal, ended, failed)
    elif proposal.phase == "resolution":
        change.say("progress", reports.success(proposal, ended.steps), by="executor")
        planning.go_on_from_lookups(change)
    else:
        result = reports.success(proposal, ended.steps)
        change.say("result", result, by="executor")
        change.end_task("done", "completed", result)


def _on_failure(change: Change, plan: PlanRecord, proposal: Proposal, ended: RunEnded, index: int) -> None:
    task, step = change.task, ended.steps[index]
    steps = [call.as_step() for call in proposal.steps]
    help = task.help = Help(
        plan_id=plan.id,
        report=reports.failure(proposal, ended.steps, index),
        unknown=step.status == "unknown",
        remaining=remaining(steps, index, ended.values),
        phase=proposal.phase,
        next=proposal.next,
    )
    _note_writes(change, proposal.steps[:index], help.remaining[0], step)
    # The planner's notes are about the whole plan, part of which is now done.
    if index and proposal.phase == "execution":
        change.session.memo = {}
    if not task.lifelines_left and not help.unknown:
        ending = f"All {limits.LIFELINES} lifelines are used, so nothing more will be sent."
        change.say("result", f"{help.report}\n\n{ending}", by="executor")
        change.end_task("failed", "no_lifelines", help.report)
    elif task.on_user_plan and task.lifelines_left and (resumed := _resumable(change, help, proposal, step)):
        change.say("error", help.report, by="executor")
        task.lifelines_used += 1
        task.help = None
        change.open_plan(task.goal, follows=plan.id, votes=plan.votes)
        proposing.attach(change, resumed)
        voting.start(change, f"{prompt.USING_STORED}\n\nResuming from the step that failed.")
    else:
        prompt.ask_for_help(change)


def _note_writes(change: Change, done: Sequence[Call], failed: Step, report: StepReport) -> None:
    task = change.task
    task.written = [*task.written, *(digest_of([call]) for call in done if call.write)]
    if report.uncertain:
        with suppress(SaysoError):
            task.doubtful = {**task.doubtful, digest_of(change.world.catalog.check([failed])): report.idempotency_key}


def _resumable(change: Change, help: Help, approved: Proposal, step: StepReport) -> Proposal | None:
    """The rest of the user's stored plan, if its approval still covers it and no write could happen twice."""
    if help.unknown or not step.attempts or (step.uncertain and not step.idempotency_key):
        return None
    try:
        rest = prompt.suggestion(change, help)
    except SaysoError:
        return None
    fixed = {"api", "base_url", "method", "path", "content_type", "write", "max_pages"}
    before, now = approved.steps[-len(rest.steps) :], rest.steps
    same = [call.model_dump(include=fixed) for call in before] == [call.model_dump(include=fixed) for call in now]
    if not same or approved.policy.approvals < rest.policy.approvals:
        return None
    return rest.model_copy(update={"approved_by": approved.approved_by})
