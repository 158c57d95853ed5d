"""What a plan would change, in Markdown."""

import difflib
import itertools
from collections.abc import Sequence
from typing import Any

from sayso.model import jsontext
from sayso.model.changes import FieldChange, StepChange
from sayso.model.plans import Call
from sayso.render import text

# From this many like steps on, they are shown as a table.
_TABLE_ROWS = 4
_TABLE_COLUMNS = 4
# Longer text is shown as a diff.
_LINE_CHARACTERS = 120
_NOT_KNOWN = "The present state is not known"
_VERBS = {"create": "Create", "update": "Update", "delete": "Delete", "other": "Act on"}


def changes_text(changes: Sequence[StepChange], calls: Sequence[Call]) -> str:
    def likeness(change: StepChange) -> object:
        call = calls[change.step - 1]
        return call.method, call.path, change.action, change.known, _remarks(change), _fits_a_row(change)

    parts = []
    for _, group in itertools.groupby(changes, likeness):
        alike = list(group)
        if len(alike) >= _TABLE_ROWS and _fits_a_row(alike[0]):
            parts.append(_table(alike))
        else:
            parts += (_entry(change, calls[change.step - 1]) for change in alike)
    return "\n\n".join(parts)


def in_short(field: FieldChange) -> str:
    """Plain text, such as `state open → closed`."""
    if _is_long(field):
        return _name(field)
    before, after = _side(field.before, field.before_text), _side(field.after, field.after_text)
    return f"{_name(field)} {text.shorten(before, 40)} → {text.shorten(after, 40)}"


def _entry(change: StepChange, call: Call) -> str:
    lines = [f"- Step {change.step}: **{_VERBS[change.action]}** {text.inline(change.subject)}"]
    if names := [name for name in call.labels.values() if name not in change.subject and not _is_named(change, name)]:
        lines[0] += f" ({text.inline(', '.join(dict.fromkeys(names)))})"
    for field in change.fields:
        if _is_long(field):
            diff = text.block(_diff(change, field), "diff")
            lines += [f"  - {text.inline(_name(field))}:", *(f"    {line}" for line in diff.split("\n"))]
        else:
            lines.append(f"  - {text.inline(_name(field))}: {_transition(change, field)}")
    return "\n".join([*lines, f"  - {text.inline(_remarks(change))}"])


def _table(changes: Sequence[StepChange]) -> str:
    first = changes[0]
    names = list(dict.fromkeys(_name(field) for change in changes for field in change.fields))
    # What a deletion removes is only context, so its columns can be cut. What a write sets never is.
    columns = names[:_TABLE_COLUMNS] if first.action == "delete" else names
    rows = [["Step", _VERBS[first.action], *map(text.inline, columns)], ["---"] * (len(columns) + 2)]
    for change in changes:
        cells = {_name(field): _transition(change, field) for field in change.fields}
        rows.append([str(change.step), text.inline(change.subject), *(cells.get(name, "") for name in columns)])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{table}\n\nEach of these: {text.inline(_remarks(first))}"


def _remarks(change: StepChange) -> str:
    undo = "Can be undone." if change.undoable else "Cannot be undone."
    if change.known:
        return f"{undo} {change.note}".strip()
    state = "" if change.action == "create" or change.note.startswith(_NOT_KNOWN) else f"{_NOT_KNOWN}."
    return " ".join(filter(None, (state, change.note, undo)))


def _transition(change: StepChange, field: FieldChange) -> str:
    before, after = (
        text.inline(_side(*side)) for side in ((field.before, field.before_text), (field.after, field.after_text))
    )
    if change.action == "delete":
        return before
    if change.action == "create" or not change.known:
        return after
    return f"{before} (unchanged)" if field.before == field.after and before == after else f"{before} → {after}"


def _diff(change: StepChange, field: FieldChange) -> str:
    before = _lines(field.before, field.before_text) if change.known else []
    lines = list(difflib.unified_diff(before, _lines(field.after, field.after_text), lineterm="", n=2))
    return "\n".join(lines[2:]) or "(unchanged)"


def _lines(value: Any, words: str | None) -> list[str]:
    if words is None:
        words = "" if value is None else value if isinstance(value, str) else jsontext.dumps(value, indent=2)
    return words.split("\n") if words else []


def _side(value: Any, words: str | None) -> str:
    if words is not None:
        return words or '""'
    return "(none)" if value is None else value if isinstance(value, str) and value else jsontext.dumps(value)


def _is_long(field: FieldChange) -> bool:
    sides = _side(field.before, field.before_text), _side(field.after, field.after_text)
    return any(len(side) > _LINE_CHARACTERS or "\n" in side for side in sides)


def _fits_a_row(change: StepChange) -> bool:
    narrow = change.action == "delete" or len(change.fields) <= _TABLE_COLUMNS
    return narrow and not any(map(_is_long, change.fields))


def _is_named(change: StepChange, name: str) -> bool:
    return any(name in (field.after_text or "") for field in change.fields)


def _name(field: FieldChange) -> str:
    tokens = (token.replace("~1", "/").replace("~0", "~") for token in field.pointer.split("/")[1:])
    return ".".join(tokens) or "value"
