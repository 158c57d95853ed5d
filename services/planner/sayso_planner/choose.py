"""Makes the planner that `[planner]` names."""

from sayso.config import Config
from sayso.openapi import Catalog
from sayso_planner.interface import Planner


def choose_planner(config: Config, catalog: Catalog) -> Planner:
    # Each is imported only when chosen: the providers' clients take seconds to load.
    if config.planner.provider == "builtin":
        from sayso_planner.builtin import BuiltinPlanner

        return BuiltinPlanner(config, catalog)
    from sayso_planner.model import ModelPlanner

    return ModelPlanner(config, catalog)
