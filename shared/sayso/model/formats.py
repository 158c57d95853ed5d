"""What every stored document and event has in common."""

from datetime import UTC, datetime
from typing import Annotated, Final, Literal
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, PlainSerializer, ValidationError

FORMAT: Final = 1


def utc_now() -> datetime:
    return datetime.now(UTC)


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


# Always the same width, so that the text sorts as the time does.
Timestamp = Annotated[
    AwareDatetime,
    PlainSerializer(
        _iso, when_used="json", return_type=Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    ),
]
# Any spelling of a UUID, kept as its canonical text.
Uuid = Annotated[str, AfterValidator(lambda text: str(UUID(text))), Field(json_schema_extra={"format": "uuid"})]


class Versioned(BaseModel):
    format: Literal[1] = FORMAT


def problems(error: ValidationError, most: int = 3) -> str:
    """The first few faults, each with its field, and without the input."""
    found = error.errors(include_input=False, include_url=False)[:most]
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in found
    )
