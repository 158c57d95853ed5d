"""Masks a secret in what was stored before anyone knew that it was one."""

from sayso.infra.store import Store
from sayso.infra.store.history import Messages, Outcomes, Plans
from sayso_approval.domain.change import Erasure
from sayso_approval.domain.masking import masked_message, masked_outcome, masked_plan


async def erase(store: Store, erasure: Erasure) -> None:
    """Safe to repeat, and never undoes a later change to a plan."""
    for plan_id in erasure.plan_ids:
        if (plan := await store.plans.get(plan_id)) is None:
            continue
        if (masked := masked_plan(plan, erasure.secrets)) != plan:
            await store.plans.collection.put(Plans.document(masked), {"revision": plan.revision})
        for message in await store.messages.of_plan(plan):
            if message.metadata["seq"] > erasure.last_seq:
                continue
            if (rewritten := masked_message(message, erasure.secrets)) != message:
                await store.messages.collection.put(Messages.document(rewritten), {})
    for task_id in erasure.outcome_ids:
        if outcome := await store.outcomes.get(task_id):
            await store.outcomes.collection.put(Outcomes.document(masked_outcome(outcome, erasure.secrets)), {})
