"""Makes a store that was restored from a backup safe to serve. Any open task may have gone on after the backup."""

from sayso.infra.store import Store
from sayso.infra.store.sessions import Stored
from sayso.model import ids
from sayso.model.formats import utc_now
from sayso.model.runs import Run
from sayso_approval.domain.session import Session

_INTERRUPTED = (
    "The store was restored from a backup made while this plan ran, so this step and later ones may have been sent."
)


async def mark_restored(store: Store) -> int:
    """Returns how many runs were interrupted. The approval service tells the users at its first sweep."""
    interrupted = 0
    async for live in store.sessions.collection.scan({"wake_at": {"$exists": True}}, fields=["_id"]):
        stored = await store.sessions.get(live["_id"], Session)
        if stored is None or (stored.session.task is None and stored.session.question is None):
            continue
        session, now = stored.session.model_copy(update={"restored": True}), utc_now()
        if session.state == "executing":
            interrupted += await _interrupt(store, session)
            session.deadline = now
        await store.sessions.save(Stored(session, stored.outbox), stored, now)
    return interrupted


async def _interrupt(store: Store, session: Session) -> bool:
    """Carrying on from the backup's step would send writes again."""
    assert session.plan and session.plan.proposal
    plan_id, calls = session.plan.id, session.plan.proposal.steps
    run = await store.runs.get(plan_id) or Run.begin(plan_id, session.id, len(calls), ids.fresh(), utc_now())
    if (index := run.current) is not None:
        run.steps[index].status = "in_progress"
        run.stop(_INTERRUPTED, write=any(call.write for call in calls[index:]))
        await store.runs.save(run)
    return index is not None
