"""`[planner]`: which planner runs."""

from sayso.config.section import Section


class PlannerConfig(Section):
    model: str = "builtin"
    base_url: str | None = None
