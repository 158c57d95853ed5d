"""`[approval]` and `[[policy]]`: how long a plan may wait, and what it needs before it runs."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from sayso.config.section import Section, check_condition

RULE_VARIABLES = ("body", "query", "path_params", "user", "groups")

_YEAR = 366 * 86400
# Those after TRACE can only be declared by OpenAPI 3.2.
_METHODS = (
    "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY|SEARCH|REPORT|PURGE|BAN|COPY|MOVE|MERGE|LINK|UNLINK|LOCK|UNLOCK"
    "|MKCOL|MKCALENDAR|PROPFIND|PROPPATCH|LIST"
)
_MATCH = re.compile(rf"reads|\*|({_METHODS}|\*) +[/*].*", re.IGNORECASE)


class ApprovalConfig(Section):
    ttl_seconds: float = Field(3600, gt=0, le=_YEAR)
    sweep_seconds: float = Field(300, gt=0, le=_YEAR)
    planning_seconds: float = Field(600, gt=0, le=_YEAR)
    start_seconds: float = Field(900, gt=0, le=_YEAR)
    retention_days: float | None = Field(None, gt=0, le=36600)


class Rule(Section):
    match: str
    api: str | None = None
    approvals: int = Field(1, ge=0, le=20, strict=True)
    deny: bool = Field(False, strict=True)
    self_approval: bool = Field(True, strict=True)
    when: str | None = None
    approvers: list[str] = Field(default_factory=list)

    @field_validator("when")
    @classmethod
    def _compiles(cls, when: str | None) -> str | None:
        if when is not None:
            check_condition(when, RULE_VARIABLES)
        return when

    @field_validator("match")
    @classmethod
    def _method_and_path(cls, match: str) -> str:
        if not _MATCH.fullmatch(match.strip()):
            raise ValueError('write a method and a path, such as "DELETE /orders/*", or "reads"')
        if "?" in match:
            raise ValueError("a rule sees the method and the path, not the query; remove the part from ?")
        return match.strip()

    @model_validator(mode="after")
    def _one_verdict(self) -> Self:
        if self.deny and "approvals" in self.model_fields_set:
            raise ValueError("a rule has either `approvals` or `deny = true`; remove one")
        if "approvers" in self.model_fields_set and (self.deny or not self.approvals or not self.approvers):
            raise ValueError("`approvers` needs at least one group or user, and a rule that asks for an approval")
        return self
