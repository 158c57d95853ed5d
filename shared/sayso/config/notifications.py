"""`[[webhooks]]` and `[slack]`: who is told about plans."""

from typing import Literal

from pydantic import Field, field_validator

from sayso.config.identity import SecureUrl
from sayso.config.section import Expanded, Section, check_url
from sayso.config.variables import Secret, variables_in

Event = Literal["plan.needs_decision", "plan.needs_help", "plan.ended"]


class WebhookConfig(Section):
    # Secret too: whoever knows the address of a chat's webhook can post to it.
    url: Secret = Field(repr=False)
    secret: Secret | None = Field(None, repr=False)
    format: Literal["json", "slack"] = "json"
    events: list[Event] = Field(default=["plan.needs_decision", "plan.needs_help"], min_length=1)

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        return url if variables_in(url) else check_url(url)

    def credential_variables(self) -> list[str]:
        """The environment variables that only the approval service should hold."""
        return variables_in(self.url) + variables_in(self.secret or "")


class SlackConfig(Section):
    # The approval service posts with the token. The query API checks presses with the secret.
    bot_token: Secret = Field(min_length=1, repr=False)
    signing_secret: Secret = Field(min_length=1, repr=False)
    channel: Expanded = Field(min_length=1)
    base_url: SecureUrl = "https://slack.com/api/"
