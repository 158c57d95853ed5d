"""From steps to a plan that is checked, weighed against the policy, and shown."""

import json
from collections.abc import Sequence
from datetime import timedelta

from sayso import limits
from sayso.errors import SaysoError, StepError
from sayso.model.messages import AgentType
from sayso.model.plans import Phase, Proposal, Requirement, digest_of
from sayso.model.steps import Route, Step
from sayso.policy import rules
from sayso.render import plan_text, text
from sayso_approval.domain import voting
from sayso_approval.domain.change import Change
from sayso_approval.domain.session import Help

# Leaves room in one NATS message for what is said around the plan.
_TEXT_BYTES = limits.EVENT_BYTES - 200 * 1024


def prepare(
    change: Change, goal: str, steps: Sequence[Step], phase: Phase = "execution", later: Sequence[Route] = ()
) -> Proposal:
    """Every plan passes here, whoever wrote it. Changes nothing; raises SaysoError if it cannot be offered."""
    world = change.world
    calls = world.catalog.check(steps)
    for number, call in enumerate(calls, 1):
        if variables := world.missing_credentials.get(call.api):
            raise SaysoError(
                f"The API {call.api} needs the environment variable {', '.join(variables)}, which the executor "
                "does not have. Set it and restart the executor."
            )
        if call.write and phase == "resolution":
            raise StepError("method", "a resolution plan holds only lookups", number)
    proposal = Proposal(
        plan_id="",
        goal=goal,
        phase=phase,
        steps=calls,
        next=list(later),
        digest=digest_of(calls),
        expires_at=change.now + timedelta(seconds=world.config.approval.ttl_seconds),
        policy=rules.requirement(world.config.policy, calls),
    )
    if _too_large_to_show(proposal):
        raise SaysoError(f"Shown in full, this plan is over {_TEXT_BYTES // 1024} KiB. Split it into smaller plans.")
    return proposal


def _too_large_to_show(proposal: Proposal) -> bool:
    # Indenting the deepest JSON makes it some 40 times larger, so most plans need not be written out to tell.
    if len(proposal.model_dump_json()) * 64 < _TEXT_BYTES:
        return False
    return len(json.dumps(plan_text.plan_text(proposal), ensure_ascii=False).encode()) > _TEXT_BYTES


def in_place_of(old: Proposal | Help, own: Proposal) -> Proposal:
    """A person's own lookups stand in for the planner's, and planning goes on from them."""
    if old.phase == "resolution" and not any(call.write for call in own.steps):
        return own.model_copy(update={"phase": old.phase, "next": old.next})
    return own


def attach(change: Change, proposal: Proposal) -> Proposal:
    """Make it the live plan's."""
    attached = proposal.model_copy(update={"plan_id": change.plan.id})
    change.update_plan(proposal=attached, description=proposal.goal)
    if change.task.doubtful:
        # Under the same key, the API itself keeps a repeat from happening twice.
        change.session.retry_key = change.task.doubtful.get(digest_of(proposal.steps[:1]))
    return attached


def present(change: Change, proposal: Proposal, *, by: AgentType = "approval", preface: str = "") -> None:
    warnings = _repeats(change, proposal)
    if warnings and not proposal.policy.approvals:
        # No rule can decide that a write may happen twice.
        proposal = proposal.model_copy(update={"policy": Requirement()})
    proposal = attach(change, proposal)
    change.task.help = None
    change.task.goal = proposal.goal
    change.session.state, change.session.deadline = "awaiting_approval", proposal.expires_at
    content = "\n\n".join(filter(None, (preface, *warnings, plan_text.plan_text(proposal))))
    change.say("plan", content, by=by, proposal=proposal)
    change.mark_presented()
    if proposal.policy.approvals == 0:
        voting.start(change, "Approved by policy.")


def _repeats(change: Change, proposal: Proposal) -> list[str]:
    task, warnings = change.task, []
    for number, call in enumerate(proposal.steps if task.written or task.doubtful else (), 1):
        if (digest := digest_of([call])) in task.written:
            warnings.append(f"**Step {number} has already been done.** Approving it does it again.")
        elif digest in task.doubtful:
            warnings.append(f"**Step {number} was sent before, and may have happened.** Approving it sends it again.")
    return warnings


def refuse(change: Change, error: SaysoError) -> None:
    """End the task with why its plan cannot be offered."""
    explanation = text.inline(text.shorten(str(error), 2000))
    if isinstance(error, rules.DeniedError):
        voting.deny(change, explanation)
    else:
        change.close_plan("failed", "error")
        change.say("error", explanation, reason="error")
        change.end_task("failed", "error", str(error))
