"""Every NATS subject that is not a plan event's own."""

import re
import zlib
from urllib.parse import unquote

QUERIES = "query.submitted.*"
SESSIONS = "session.*.*"
PLANS = "plan.*"

COMMANDS = "sayso.command.*"
# An HTTP command that has to queue behind queries accepted before it.
RELAY = "sayso.relay"
# Not stored. Tells whoever is waiting on a session that it has changed. A notification carries the session if that is
# small, nothing if it has to be read from the store, and STILL_BUSY if only its messages are news.
CHANGES = "sayso.bell.*"
STILL_BUSY = b"busy"

# Part of the stored format: with another number, a session's queued commands would be in two partitions.
PARTITIONS = 32


def user_token(user: str) -> str:
    """The name as one token of a subject: other characters than these are percent-encoded."""
    return re.sub(r"[^A-Za-z0-9_@-]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), user)


def query_subject(user: str) -> str:
    return f"query.submitted.{user_token(user)}"


def is_query(subject: str) -> bool:
    return subject.startswith("query.submitted.")


def user_of(subject: str) -> str:
    return unquote(subject.rpartition(".")[2])


def session_subject(user: str, session_id: str) -> str:
    return f"session.{user_token(user)}.{session_id}"


def partition_subject(partition: int) -> str:
    return f"sayso.command.{partition}"


def command_subject(session_id: str) -> str:
    return partition_subject(zlib.crc32(session_id.encode()) % PARTITIONS)


def change_subject(session_id: str) -> str:
    return f"sayso.bell.{session_id}"
