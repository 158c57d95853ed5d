"""`[planner]`: which planner runs."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from sayso.config.section import Section, Url
from sayso.config.variables import Secret, variables_in

_MODEL = re.compile(r"builtin|(openai|anthropic|ollama):\S+")
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
# What `sayso init` offers.
SUGGESTED_MODELS = {"openai": "openai:gpt-6.1-terra", "anthropic": "anthropic:claude-sonnet-5-5"}


class PlannerConfig(Section):
    model: str = "builtin"
    base_url: Url | None = None
    api_key: Secret | None = Field(None, repr=False)
    timeout_seconds: float = Field(120, gt=0, le=3600)
    context_tokens: int | None = Field(None, ge=2048)
    mode: Literal["agent", "lean"] | None = None
    protocol: Literal["responses", "chat"] | None = None
    thinking: bool | None = None
    timezone: str = "UTC"

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str) -> str:
        if not _MODEL.fullmatch(model):
            raise ValueError('write "builtin", "openai:NAME", "anthropic:NAME" or "ollama:NAME"')
        return model

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError('write a zone of the IANA database, such as "Europe/Berlin" or "UTC"') from None
        return name

    @property
    def lean(self) -> bool:
        """Whether the model gets one short prompt in place of tools. Ollama's models are usually small."""
        return self.mode == "lean" if self.mode else self.provider == "ollama"

    @property
    def tokens(self) -> int:
        """Ollama cuts a prompt beyond its default of 4,096 tokens without an error."""
        if self.context_tokens:
            return self.context_tokens
        return 4096 if self.lean else 16384 if self.base_url or self.provider == "ollama" else 65536

    @property
    def uses_responses(self) -> bool:
        """OpenAI's reasoning models take tools only over the Responses API, which few other servers have."""
        at_openai = not self.base_url or urlsplit(self.base_url).hostname == "api.openai.com"
        return self.provider == "openai" and (self.protocol == "responses" if self.protocol else at_openai)

    @property
    def enforces_schema(self) -> bool:
        return self.lean and self.provider != "anthropic" and not self.uses_responses

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def key_setting(self) -> str:
        """`api_key`, or else the provider's usual variable, still as `${NAME}`. Empty if no key is needed."""
        if self.api_key is not None and self.provider != "builtin":
            return self.api_key
        return f"${{{_KEY_VARIABLES[self.provider]}}}" if self.provider in _KEY_VARIABLES else ""

    def credential_variables(self) -> list[str]:
        """The environment variables that only the planner should hold."""
        return variables_in(self.key_setting)


def providers_with_keys() -> dict[str, str]:
    """The providers whose usual key is in the environment, each with its variable's name."""
    return {provider: name for provider, name in _KEY_VARIABLES.items() if os.environ.get(name, "").strip()}
