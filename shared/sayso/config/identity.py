"""`[users.NAME]`, `[oidc]` and `[http]`: who may ask and approve, and where the query API listens."""

from typing import Literal

from pydantic import Field

from sayso.config.section import Section

Role = Literal["request", "approve"]
LOCAL_USER = "local"


class UserConfig(Section):
    token: str | None = Field(None, repr=False)
    roles: list[Role] = Field(default=["request"])


class OidcConfig(Section):
    issuer: str
    audience: str


class HttpConfig(Section):
    public_url: str | None = None
