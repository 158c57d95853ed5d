"""The reads around each write of a run. What they found is kept in `run.before`, by step number, until it is used."""

from dataclasses import asdict, replace
from typing import Any

from sayso.model import jsontext
from sayso.model.formats import utc_now
from sayso.model.plans import Call, Proposal
from sayso.model.replies import Reply
from sayso.model.runs import Reversal, Run
from sayso_executor.preview.addresses import Address
from sayso_executor.preview.confirmation import read_back
from sayso_executor.preview.effects import effect_of
from sayso_executor.preview.showing import Observed
from sayso_executor.preview.staleness import baseline_of
from sayso_executor.preview.states import State, chosen_read, read_state, unknown
from sayso_executor.preview.undo import creations, reversal_of
from sayso_executor.preview.writes import Write

# The run is stored again at each step, so it does not carry a larger reply.
_LARGEST_KEPT = 1024 * 1024


def keep_recheck(plan: Proposal, run: Run, now: Observed) -> None:
    """The first write goes by this reading. A later one reads again, since the writes before it change ETags."""
    write = now.write
    if now.state.found == "unknown" or write.collection is not None:
        return
    if not any(call.write for call in plan.steps[: write.number - 1]):
        run.before[str(write.number)] = {"state": _stored(now.state)}
    elif now.state.etag:
        run.before[str(write.number)] = {"etag": now.state.etag, "fields": _digests(write, now.state)}


async def read_before(plan: Proposal, run: Run, write: Write) -> None:
    rechecked = run.before.get(str(write.number), {})
    if "state" in rechecked:
        return
    # Stored first: a reading made for a second attempt could show what the first attempt did.
    run.before[str(write.number)] = {"state": _stored(unknown("it was not read in time"))}
    if run.steps[write.number - 1].uncertain or chosen_read(write) is False:
        return
    state = await (read_state(write) if write.collection is None else creations.existing(write))
    if rechecked and not _follows_related_write(plan, write) and _digests(write, state) != rechecked["fields"]:
        # Someone else has changed these fields since the plan began. With the old ETag, the API refuses the write.
        state = replace(state, etag=rechecked["etag"])
    run.before[str(write.number)] = {"state": _stored(state)}


def conditions(run: Run, number: int, call: Call) -> dict[str, str]:
    etag = run.before.get(str(number), {}).get("state", {}).get("etag", "")
    has_own = any(name.lower().startswith("if-") for name in call.headers)
    return {"If-Match": etag} if etag and not etag.startswith("W/") and not has_own else {}


async def read_after(
    run: Run, write: Write, reply: Reply | None, *, accepted: bool
) -> tuple[bool | None, str, Reversal]:
    """Whether the write shows, what was found if not, and how to undo it."""
    stored = run.before.pop(str(write.number), {}).get("state")
    before = State(**stored) if stored else unknown("it was not read")
    if chosen_read(write) is False:
        return None, "", Reversal(note="The operator has turned off the preview of this operation.")
    if write.collection is not None:
        created = await creations.remove_created(write, before, reply, run.steps[write.number - 1].sent_at or utc_now())
        return created.confirmed, "", created.reversal
    effect = effect_of(write, before)
    after = await read_back(write, before, effect, accepted=accepted or (reply is not None and reply.status == 202))
    return after.confirmed, after.note, reversal_of(write, before, effect, after)


def _stored(state: State) -> dict[str, Any]:
    if len(jsontext.dumps(state.value)) > _LARGEST_KEPT:
        state = replace(unknown("it is too large to keep"), etag=state.etag)
    return asdict(state)


def _digests(write: Write, state: State) -> dict[str, str]:
    baseline = baseline_of(write, state, effect_of(write, state), {}, as_shown=True)
    return {pointer: fact.digest for pointer, fact in baseline.fields.items()}


def _follows_related_write(plan: Proposal, write: Write) -> bool:
    earlier = (Address.of(call.path, call.path_params) for call in plan.steps[: write.number - 1] if call.write)
    return any(not each.is_settled or each.contains(write.address) or write.address.contains(each) for each in earlier)
