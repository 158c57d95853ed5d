"""How a stored plan stands now, when the policy and the time may have changed since it was stored."""

from typing import Any

from sayso.config import Config
from sayso.infra.store.backfill import calls_title
from sayso.model.formats import utc_now
from sayso.model.people import Person
from sayso.model.records import PlanRecord
from sayso.policy.actions import Action, Permissions, permissions
from sayso.policy.authorization import authorize


def current(record: PlanRecord, config: Config) -> PlanRecord:
    """With what release 0.1.0 did not store filled in, and the approvals that a pending plan needs today."""
    if (proposal := record.proposal) is None:
        return record
    missing: dict[str, Any] = {} if proposal.requester else {"requester": record.user}
    if not proposal.title and proposal.steps:
        missing |= {"title": calls_title(proposal.steps), "goal_by": record.user}
    proposal = proposal.model_copy(update=missing)
    if record.status == "pending":
        now = authorize(proposal, record.votes, config)
        needs = {"policy": now.requirement, "approved_by": now.approved_by, "still_needed": now.still_needed}
        proposal = proposal.model_copy(update=needs)
    return record.model_copy(update={"proposal": proposal})


def is_overdue(record: PlanRecord) -> bool:
    """It is stored as pending until the sweep, but can no longer be approved."""
    return record.status == "pending" and record.proposal is not None and record.proposal.expires_at <= utc_now()


def allowed(record: PlanRecord, person: Person, config: Config, question_open: bool = False) -> Permissions:
    if not is_overdue(record):
        return permissions(record, person, config, question_open=question_open)
    expired = permissions(record.model_copy(update={"status": "rejected", "reason": "expired"}), person, config)
    approve: Action = "approve" if record.help is None else "resend" if record.help == "unknown" else "accept"
    expired.refused[approve] = "This plan has expired. Ask again for a new one."
    return expired
