"""`${NAME}` in a setting. Secrets stay in this form until the one service that needs them expands them."""

import os
import re

from sayso.errors import ConfigError

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


def variables_in(setting: str) -> list[str]:
    return _VARIABLE.findall(setting)


def unset_variables(setting: str) -> list[str]:
    return [name for name in variables_in(setting) if not os.environ.get(name)]


def expand(setting: str, place: str) -> str:
    """The setting with its variables filled in. `place` names it in the error."""
    if unset := unset_variables(setting):
        raise ConfigError(f"{place} needs the environment variable {', '.join(unset)}. Set it and start again.")
    return _VARIABLE.sub(lambda found: os.environ[found[1]], setting)
