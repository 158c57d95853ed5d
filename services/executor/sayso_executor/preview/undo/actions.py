"""Undoes an action by the opposite one, where the document has it."""

from sayso.model.runs import Reversal
from sayso.openapi import Operation
from sayso_executor.preview.confirmation import ReadBack, has_changed
from sayso_executor.preview.effects import Effect
from sayso_executor.preview.states import State
from sayso_executor.preview.words import plain, singular, words
from sayso_executor.preview.writes import Write, required_fields

_PAIRS = (
    *(("start", "stop"), ("enable", "disable"), ("activate", "deactivate"), ("close", "reopen"), ("close", "open")),
    *(("pause", "resume"), ("suspend", "resume"), ("poweron", "poweroff")),
)
# Each is reversed by the same word after "un". For others, such as `undelete`, that would be a guess.
_REVERSIBLE = (
    *("archive", "lock", "block", "ban", "pin", "star", "hide", "publish"),
    *("mute", "pause", "suspend", "subscribe", "follow", "trash", "freeze"),
)
_OPPOSITES = [*_PAIRS, *((word, f"un{word}") for word in _REVERSIBLE)]


def opposite(write: Write, before: State, effect: Effect, after: ReadBack | None) -> Reversal:
    if (found := _opposite(write)) is None:
        return Reversal(note="The API's document has no operation that reverses it.")
    # If the thing was stopped already, starting it would not put it back as it was.
    if after and not (after.state.found == "present" and has_changed(write, before, after.state)):
        return Reversal(note="The API shows no change from it, so there is nothing to undo.")
    operation, segment = found
    return Reversal(steps=[write.step(operation, write.address.parent.child(segment))])


def _opposite(write: Write) -> tuple[Operation, str] | None:
    routes, address = write.routes, write.address
    if address.is_item:
        return None
    # The verb is the whole segment, as in `power-on`, or begins it, as in `pause-queue`.
    first, *rest = words(address.last) or ("",)
    verbs = ((plain(address.last), ""), (first, "".join(rest)))
    wanted = [pair[1 - pair.index(verb)] + tail for verb, tail in verbs for pair in _OPPOSITES if verb in pair]
    siblings = [shape[-1] for shape in routes.collections_in(address.parent.shape) if plain(shape[-1]) in wanted]
    candidates = [(routes.write(write.method, (*address.parent.shape, segment)), segment) for segment in siblings]
    # A DELETE on a plural path would remove every such thing, and not only this one.
    if singular(address.last) == address.last:
        methods = ("PUT", "POST") if write.method == "DELETE" else ("DELETE",)
        candidates += [(operation, address.last) for operation in routes.writes(address.shape, *methods)]
    usable = ((each, segment) for each, segment in candidates if each and not required_fields(each))
    return next(usable, None)
