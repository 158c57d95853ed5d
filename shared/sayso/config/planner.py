"""`[planner]`: which planner runs."""

import re

from pydantic import Field, field_validator

from sayso.config.section import Section, Url
from sayso.config.variables import Secret, variables_in

_MODEL = re.compile(r"builtin|(openai|anthropic|ollama):\S+")
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


class PlannerConfig(Section):
    model: str = "builtin"
    base_url: Url | None = None
    api_key: Secret | None = Field(None, repr=False)
    timeout_seconds: float = Field(120, gt=0, le=3600)
    context_tokens: int | None = Field(None, ge=2048)

    @field_validator("model")
    @classmethod
    def _known_provider(cls, model: str) -> str:
        if not _MODEL.fullmatch(model):
            raise ValueError('write "builtin", "openai:NAME", "anthropic:NAME" or "ollama:NAME"')
        return model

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
