"""Approving, rejecting and expiring the pending plan."""

from datetime import timedelta

from sayso.contracts.commands import Command
from sayso.contracts.events import PlanApproved
from sayso.model.plans import Proposal
from sayso.model.records import Vote
from sayso.policy import rules
from sayso.render import plan_text, text
from sayso_approval.domain.change import Change, RefusedError

# How long after an executor must have started the approval service checks that one has.
_START_MARGIN_SECONDS = 1


def pending(change: Change) -> Proposal:
    assert change.plan.proposal is not None
    return change.plan.proposal


def check_voter(change: Change, voter: Command) -> None:
    proposal = pending(change)
    if "approve" not in voter.roles:
        raise RefusedError("forbidden", "You do not have the approve role. The plan stays pending for someone who has.")
    if not proposal.policy.self_approval:
        if voter.user in (change.session.user, *change.task.editors):
            raise RefusedError("forbidden", "The policy does not let you approve your own plan. Someone else has to.")
        # Feedback can be a whole new request, which its author would then be approving alone.
        if voter.user in change.task.advisers and proposal.policy.approvals == 1:
            raise RefusedError(
                "forbidden",
                "This plan was made from your feedback, so the policy does not let you be its only approver. "
                "Someone else has to approve it, or its requester can ask for it anew.",
            )
    if voter.user in proposal.approved_by:
        raise RefusedError("conflict", "You have already approved this plan. It needs someone else's approval too.")


def apply_current_policy(change: Change) -> None:
    """It may have been tightened while the plan waited."""
    if (proposal := change.plan.proposal) is None:
        return
    try:
        current = rules.requirement(change.world.config.policy, proposal.steps)
    except rules.DeniedError as error:
        deny(change, text.inline(str(error)))
        return
    if current.approvals > proposal.policy.approvals or not current.self_approval:
        others = [user for user in proposal.approved_by if current.self_approval or user != change.session.user]
        change.update_plan(proposal=proposal.model_copy(update={"policy": current, "approved_by": others}))


def approve(change: Change, voter: Command) -> None:
    """Count the vote of someone who passed `check_voter`."""
    proposal = pending(change)
    approvers = [*proposal.approved_by, voter.user]
    proposal = proposal.model_copy(update={"approved_by": approvers})
    change.update_plan(
        proposal=proposal, votes=[*change.plan.votes, Vote(user=voter.user, decision="approve", at=change.now)]
    )
    if len(approvers) >= proposal.policy.approvals:
        return start(change, f"Approved by {', '.join(map(text.inline, approvers))}.")
    return change.say("notice", plan_text.policy_text(proposal), approved_by=approvers)


def start(change: Change, notice: str) -> None:
    proposal, seconds = pending(change), change.world.config.approval.start_seconds
    change.update_plan(status="approved")
    change.enter("executing", seconds + _START_MARGIN_SECONDS)
    change.publish(
        PlanApproved,
        proposal.plan_id,
        digest=proposal.digest,
        approved_by=proposal.approved_by,
        start_by=change.now + timedelta(seconds=seconds),
    )
    count = len(proposal.steps)
    change.say("progress", f"{notice} Running {count} step{'s' * (count > 1)}.", digest=proposal.digest)


def record_rejection(change: Change, voter: Command) -> None:
    change.update_plan(votes=[*change.plan.votes, Vote(user=voter.user, decision="reject", at=change.now)])


def reject(change: Change, voter: Command) -> None:
    record_rejection(change, voter)
    notice = _with_doubt(change, "The plan was discarded, and none of its calls was sent.")
    change.discard_plan("rejected", notice)
    change.end_task("idle", "rejected", notice)


def deny(change: Change, explanation: str) -> None:
    change.discard_plan("denied", f"{explanation} None of the plan's calls was sent.")
    change.end_task("idle", "denied", explanation)


def expire(change: Change) -> None:
    if change.session.state == "awaiting_help":
        notice = "The request for help expired unanswered, so nothing more will be sent. Ask again to start over."
    else:
        notice = "The plan expired before it was approved, and none of its calls was sent. Ask again for a new one."
    notice = _with_doubt(change, notice)
    change.discard_plan("expired", notice)
    change.end_task("idle", "expired", notice)


def _with_doubt(change: Change, notice: str) -> str:
    return f"{notice} An earlier write of this task may still have happened." if change.task.doubtful else notice
