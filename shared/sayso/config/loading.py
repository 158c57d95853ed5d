"""Reads `sayso.toml`."""

import tomllib
from pathlib import Path

from pydantic import Field

from sayso.config.apis import ApiConfig
from sayso.config.approval import ApprovalConfig, Rule
from sayso.config.identity import HttpConfig, OidcConfig, UserConfig
from sayso.config.notifications import WebhookConfig
from sayso.config.planner import PlannerConfig
from sayso.config.section import Section


class Config(Section):
    apis: dict[str, ApiConfig]
    planner: PlannerConfig = PlannerConfig()
    approval: ApprovalConfig = ApprovalConfig()
    policy: list[Rule] = Field(default_factory=list)
    users: dict[str, UserConfig] = Field(default_factory=dict)
    oidc: OidcConfig | None = None
    http: HttpConfig = HttpConfig()
    webhooks: list[WebhookConfig] = Field(default_factory=list)

    @property
    def single_user(self) -> bool:
        return not self.users and self.oidc is None


def load_config(path: Path) -> Config:
    """The configuration, with each `spec` made a URL or an absolute path."""
    raw = tomllib.loads(path.read_text())
    for api in raw["apis"].values():
        if "://" not in api["spec"]:
            api["spec"] = str((path.parent / api["spec"]).resolve())
    return Config.model_validate(raw)
