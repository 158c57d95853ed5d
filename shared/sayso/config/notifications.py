"""`[[webhooks]]`: who is told when a plan needs a person."""

from typing import Literal

from pydantic import Field, field_validator

from sayso.config.section import Section, check_url
from sayso.config.variables import Secret, variables_in


class WebhookConfig(Section):
    # Secret too: whoever knows the address of a chat's webhook can post to it.
    url: Secret = Field(repr=False)
    secret: Secret | None = Field(None, repr=False)
    format: Literal["json", "slack"] = "json"

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        return url if variables_in(url) else check_url(url)

    def credential_variables(self) -> list[str]:
        """The environment variables that only the approval service should hold."""
        return variables_in(self.url) + variables_in(self.secret or "")
