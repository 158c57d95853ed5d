"""`tool_performance.csv`, written so that a spreadsheet opens it as it is."""

import codecs
import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any

from sayso.model import jsontext
from sayso.model.records import Outcome
from sayso.render.text import shorten, visible

COLUMNS = (
    # A reader that does not expect the byte order mark takes it for part of the first name, so a minor one goes first.
    "Task_Id",
    "Session_Id",
    "Query",
    "Query_Answer",
    "Result_Status",
    "Final_State",
    "User",
    "Plan_Id",
    "Started_At",
    "Ended_At",
    "Elapsed_Seconds",
    "Lifelines_Used",
)
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest over the next rows.
CELL_UNITS = 32_000
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_CHUNK_BYTES = 64 * 1024


async def table(outcomes: AsyncIterator[Outcome]) -> AsyncIterator[bytes]:
    # Without the mark, Excel takes the file for the system's legacy encoding.
    chunk = bytearray(codecs.BOM_UTF8 + _line(COLUMNS))
    async for outcome in outcomes:
        chunk += row(outcome)
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def row(outcome: Outcome) -> bytes:
    times = outcome.model_dump(mode="json", include={"started_at", "ended_at"})
    cells = (
        outcome.task_id,
        outcome.session_id,
        _text(outcome.query),
        _text(outcome.answer),
        outcome.result,
        _json(outcome.final_state),
        _text(outcome.user),
        outcome.plan_id,
        times["started_at"],
        times["ended_at"],
        f"{(outcome.ended_at - outcome.started_at).total_seconds():.3f}",
        str(outcome.lifelines_used),
    )
    # Always quoted: where the separator is `;`, a bare cell could be split into one that starts a formula.
    return _line(cells, csv.QUOTE_ALL)


def _line(cells: Iterable[str], quoting: Any = csv.QUOTE_MINIMAL) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=quoting).writerow(cells)
    return line.getvalue().encode()


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _text(text: str) -> str:
    cell = ("'" if _FORMULA.match(text) else "") + visible(text.replace("\r\n", "\n"))
    if _units(cell) <= CELL_UNITS:
        return cell
    return cell.encode("utf-16-le")[: 2 * (CELL_UNITS - 1)].decode("utf-16-le", "ignore") + "…"


def _json(state: dict[str, Any]) -> str:
    """Too long a state is cut inside its values, so that it is still JSON."""
    cell, most = visible(jsontext.dumps(state)), CELL_UNITS
    while _units(cell) > CELL_UNITS:
        most //= 2
        cell = visible(jsontext.dumps({**{k: _cut(v, most) for k, v in state.items()}, "truncated": True}))
    return cell


def _cut(value: Any, most: int) -> Any:
    """At most `most` characters of each text and items of each list or object."""
    if isinstance(value, str):
        return shorten(value, max(most, 1))
    if isinstance(value, list):
        return [_cut(item, most) for item in value[:most]]
    if isinstance(value, dict):
        return {shorten(key, 200): _cut(item, most) for key, item in list(value.items())[:most]}
    return value
