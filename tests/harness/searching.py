"""Everything that a stack keeps or tells, as text in which to look for a planted value."""

import contextlib
import zlib


def kept_by(stack):
    """By place. The exports are those that `stack.client` may read."""
    stack.drain()
    database, reports = stack.database, ("audit.jsonl", "tool_performance.csv")
    return {
        **{name: stack.client.http.get(f"/api/v3/reports/{name}").raise_for_status().text for name in reports},
        **{name: str(stack.stream(name)) for name in ("SAYSO_COMMANDS", "SAYSO_PLANS", "SAYSO_SESSIONS")},
        **{name: stored_text(list(database[name].find())) for name in database.list_collection_names()},
        "logs": stack.logs(),
    }


def stored_text(value):
    """Every string in a document, also those that are stored compressed."""
    if isinstance(value, dict | list):
        return " ".join(map(stored_text, value.values() if isinstance(value, dict) else value))
    if isinstance(value, bytes):
        with contextlib.suppress(zlib.error):
            return zlib.decompress(value).decode()
    return str(value)
