"""What calls do, in one line of plain text that is true of them. Nobody else's words go into a title."""

from collections.abc import Sequence

from sayso.model import jsontext
from sayso.model.changes import StepChange
from sayso.model.plans import Call
from sayso.render import changes_text
from sayso.render.text import shorten

_CHARACTERS = 200
_FIELDS = 3
_NAMES = ("name", "title", "subject", "username")


def of_call(call: Call, summary: str, change: StepChange | None) -> str:
    """`call` is masked, and `summary` is its operation's, from the document."""
    if change and change.known and change.action != "other":
        title = f"{change.action.capitalize()} {change.subject}"
        changed = [field for field in change.fields if field.before != field.after]
        if change.action == "update" and changed:
            title += f": {', '.join(changes_text.in_short(field) for field in changed[:_FIELDS])}"
            title += f", and {len(changed) - _FIELDS} more" if len(changed) > _FIELDS else ""
    elif call.description and not call.described_by:
        title = call.description
    else:
        names = f" ({', '.join(found)})" if (found := [*call.labels.values(), *_name_in_body(call)]) else ""
        operation = shorten(" ".join(summary.split()).rstrip("."), 80)
        title = f"{operation}{': ' if operation else ''}{call.method} {call.target}{names}"
    return shorten(" ".join(title.split()), _CHARACTERS)


def _name_in_body(call: Call) -> list[str]:
    """Tells one creation from another, which their paths do not. Quoted with its field, since it is only a value."""
    fields = call.body.items() if isinstance(call.body, dict) else ()
    named = (
        f"{name} {jsontext.dumps(shorten(value, 60))}"
        for name, value in fields
        if name.lower() in _NAMES and isinstance(value, str)
    )
    return list(named)[:1]


def of_main_calls(calls: Sequence[Call]) -> list[str]:
    """The titles of the writes, or of the reads where there are none."""
    main = [call for call in calls if call.write] or calls
    return [call.title or f"{call.method} {call.target}" for call in main]


def joined(titles: Sequence[str]) -> str:
    whole = "; ".join(titles)
    if len(titles) < 2 or (len(titles) <= 3 and len(whole) <= _CHARACTERS):
        return whole
    return f"{titles[0]}; and {len(titles) - 1} more call{'s' * (len(titles) > 2)}"
