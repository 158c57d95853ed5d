"""`[apis.NAME]`: where an API's document is, and how to call it."""

import difflib
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from sayso.config.section import Expanded, File, Location, Section, Url, check_condition
from sayso.config.variables import Secret, variables_in

_SET_BY_CLIENT = ("host", "content-length", "transfer-encoding", "connection")

# In a header's value, these stand for facts about the plan that a call belongs to.
_PLACEHOLDERS = ("requester", "plan_id", "approvers")
PLACEHOLDER = re.compile(rf"\{{\{{ *({'|'.join(_PLACEHOLDERS)}) *\}}\}}")


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError("is not a header's name; write one such as X-Api-Key, with no colon or space")
    if name.lower() in _SET_BY_CLIENT:
        raise ValueError("is a header that Sayso sets itself; remove it")
    return name


def _header_value(value: str) -> str:
    """Other text in double braces is sent as it stands, but a near miss would name nobody to the API."""
    for name in re.findall(r"\{\{ *([\w-]+) *\}\}", PLACEHOLDER.sub("", value)):
        if close := difflib.get_close_matches(name.lower(), _PLACEHOLDERS, 1, 0.75):
            raise ValueError(f"has a misspelt placeholder; write {{{{{close[0]}}}}}")
    return value


HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Secret, AfterValidator(_header_value)]


class BasicConfig(Section):
    username: Secret = Field(repr=False)
    password: Secret = Field("", repr=False)


class OAuth2Config(Section):
    """The client credentials grant."""

    token_url: Url
    client_id: Secret = Field(repr=False)
    client_secret: Secret = Field(repr=False)
    scopes: list[str] = Field(default_factory=list)
    parameters: dict[str, Expanded] = Field(default_factory=dict)


class CredentialSettings(Section):
    """How the executor logs in to an API: as the operator, or as one user."""

    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict, repr=False)
    query: dict[str, Secret] = Field(default_factory=dict, repr=False)
    bearer: Secret | None = Field(None, repr=False)
    basic: BasicConfig | None = None
    oauth2: OAuth2Config | None = None

    @model_validator(mode="after")
    def _one_authorization(self) -> Self:
        ways = [f"`{name}`" for name in ("bearer", "basic", "oauth2") if getattr(self, name) is not None]
        ways += [f"`headers.{name}`" for name in self.headers if name.lower() == "authorization"]
        if len(ways) > 1:
            raise ValueError(f"{' and '.join(ways)} each set the Authorization header; keep one")
        return self

    def credential_variables(self) -> list[str]:
        """The environment variables that only the executor should hold."""
        settings = [*self.headers.values(), *self.query.values(), self.bearer or ""]
        if self.basic:
            settings += [self.basic.username, self.basic.password]
        if self.oauth2:
            settings += [self.oauth2.client_id, self.oauth2.client_secret]
        return list(dict.fromkeys(name for setting in settings for name in variables_in(setting)))


class ApiConfig(CredentialSettings):
    spec: Location
    base_url: Url | None = None
    read_only: list[str] = Field(default_factory=list)
    timeout_seconds: float = Field(30, gt=0, le=3600)
    idempotency_header: HeaderName | None = None
    max_pages: int = Field(10, ge=1, le=1000)
    max_concurrent_plans: int = Field(64, ge=1)
    remote_refs: bool = False
    server_variables: dict[str, Expanded] = Field(default_factory=dict)
    ca_file: File | None = None
    # By "METHOD /path": media types that the operation takes although its document omits them.
    content_types: dict[str, list[str]] = Field(default_factory=dict)
    secret_fields: list[str] = Field(default_factory=list)
    failed_when: str | None = None
    # `timeout_seconds` if absent.
    job_seconds: float | None = Field(None, gt=0, le=86400)
    act_as: Literal["requester"] | None = None

    preview: bool = Field(False, strict=True)
    # By a write's "METHOD /path": the read that shows what it touches, or false for none.
    preview_reads: dict[str, str | Literal[False]] = Field(default_factory=dict)

    # Hints for the planners.
    defaults: dict[str, str | int | float | bool] = Field(default_factory=dict)
    synonyms: dict[str, list[str]] = Field(default_factory=dict)
    examples: dict[str, list[str]] = Field(default_factory=dict)

    @field_validator("base_url")
    @classmethod
    def _no_query(cls, url: str | None) -> str | None:
        if url and ("?" in url or "#" in url):
            raise ValueError("cannot have a query or a fragment; put fixed parameters and keys under `query`")
        return url

    @field_validator("failed_when")
    @classmethod
    def _compiles(cls, condition: str | None) -> str | None:
        if condition is not None:
            check_condition(condition, ("status", "body"))
        return condition

    @property
    def names_the_requester(self) -> bool:
        """Whether a call differs by who asked for it, which makes the requester part of what is approved."""
        return self.act_as is not None or any("requester" in PLACEHOLDER.findall(v) for v in self.headers.values())
