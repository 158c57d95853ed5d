"""A pause: an approver's order that no call be started, for one API or for all."""

from pydantic import Field

from sayso.model.formats import Timestamp, Versioned


class Pause(Versioned):
    api: str | None = Field(description="Null for every API.")
    by: str
    reason: str = ""
    at: Timestamp
