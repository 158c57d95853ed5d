"""`[apis.NAME]`: where an API's document is, and how to call it."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from sayso.config.section import Expanded, File, Location, Section, Url
from sayso.config.variables import Secret, variables_in

_SET_BY_CLIENT = ("host", "content-length", "transfer-encoding", "connection")


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError("is not a header's name; write one such as X-Api-Key, with no colon or space")
    if name.lower() in _SET_BY_CLIENT:
        raise ValueError("is a header that Sayso sets itself; remove it")
    return name


HeaderName = Annotated[str, AfterValidator(_header_name)]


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


class ApiConfig(Section):
    spec: Location
    base_url: Url | None = None
    headers: dict[HeaderName, Secret] = Field(default_factory=dict, repr=False)
    query: dict[str, Secret] = Field(default_factory=dict, repr=False)
    bearer: Secret | None = Field(None, repr=False)
    basic: BasicConfig | None = None
    oauth2: OAuth2Config | None = None
    read_only: list[str] = Field(default_factory=list)
    timeout_seconds: float = Field(30, gt=0, le=3600)
    idempotency_header: HeaderName | None = None
    max_pages: int = Field(10, ge=1, le=1000)
    max_concurrent_plans: int = Field(64, ge=1)
    remote_refs: bool = False
    server_variables: dict[str, Expanded] = Field(default_factory=dict)
    ca_file: File | None = None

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
