"""What a plan would change, as the API itself reports it, and what an approver is warned of."""

from typing import Literal

from pydantic import BaseModel, Field

from sayso.model.jsontext import JsonObject, JsonValue

WarningKind = Literal[
    "may_have_happened", "already_done", "duplicate", "unknown_field", "clears_fields", "no_change", "stale"
]


class PlanWarning(BaseModel):
    kind: WarningKind
    step: int = Field(description="Counted from 1.")
    text: str = Field(description="Whole sentences in plain text, which name the step.")


class FieldChange(BaseModel):
    pointer: str = Field(description="A JSON Pointer into the step's body, or into the record for a field that goes.")
    before: JsonValue = None
    after: JsonValue = None
    before_text: str | None = Field(None, description="`before` for a person: the names behind ids, or decoded base64.")
    after_text: str | None = Field(None, description="The same for `after`.")


class StepChange(BaseModel):
    """What one write would do. Secret values in it are already masked."""

    step: int = Field(description="Counted from 1.")
    action: Literal["create", "update", "delete", "other"]
    subject: str = Field(description="What it touches, such as `issue 2, Login page is slow`.")
    known: bool = Field(
        False, description="False if the present state was not read, so that no `before` means anything."
    )
    undoable: bool = False
    fields: list[FieldChange] = Field(default_factory=list, description="For a deletion, the fields of what goes.")
    note: str = Field("", description="Why the state is not known, or what an undo could not restore. Plain text.")


class PreviewRead(BaseModel):
    """A read that was made under the operator's standing approval."""

    api: str
    method: str
    target: str
    status: int | None = Field(None, description="Null if no reply came.")


class Preview(BaseModel):
    """The executor's answer about a list of calls."""

    changes: list[StepChange] = Field(default_factory=list)
    # By step number: a pointer into the step, and the name behind the id there.
    labels: dict[int, dict[str, str]] = Field(default_factory=dict)
    warnings: list[PlanWarning] = Field(default_factory=list)
    reads: list[PreviewRead] = Field(default_factory=list)
    # What the executor compares its later reads with. Only it looks inside, and it puts no secret there.
    baseline: JsonObject = Field(default_factory=dict)
