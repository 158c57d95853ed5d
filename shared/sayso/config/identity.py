"""`[users.NAME]`, `[oidc]` and `[http]`: who may ask and approve, and how people reach the query API."""

import ipaddress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from sayso.config.apis import CredentialSettings
from sayso.config.section import Expanded, Section, Url
from sayso.config.variables import Secret

Role = Literal["request", "approve"]
LOCAL_USER = "local"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_key_source(url: str) -> str:
    """Whoever can change the issuer's keys on their way here can sign in as anybody."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(parts.hostname):
        raise ValueError("must start with https://, unless it is on this machine")
    return url


_KeySource = Annotated[Url, AfterValidator(check_key_source)]


class UserConfig(Section):
    # A user without one can come in by NATS only.
    token: Secret | None = Field(None, min_length=1, repr=False)
    roles: list[Role] = Field(default=["request"])
    groups: list[str] = Field(default_factory=list)
    # By the name of an API that has `act_as`.
    credentials: dict[str, CredentialSettings] = Field(default_factory=dict, repr=False)


class OidcConfig(Section):
    issuer: _KeySource
    audience: Expanded = Field(min_length=1)
    jwks_url: _KeySource | None = None
    user_claim: str = Field("sub", min_length=1)
    roles_claim: str = Field("roles", min_length=1)
    # The values of `roles_claim` that give each role.
    roles: dict[Role, list[str]] = Field(default={"request": ["request"], "approve": ["approve"]})


class HttpConfig(Section):
    public_url: Url | None = None
    requests_per_minute: int = Field(30_000, ge=1, strict=True)
