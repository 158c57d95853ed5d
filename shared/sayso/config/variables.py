"""`${NAME}` in a setting. Secrets stay in this form until the one service that needs them expands them."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator

from sayso.errors import ConfigError

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
# As a shell or a template would have it. Sent as they stand, these would give a puzzling 401.
_MISSPELT = re.compile(r"\$\{|(?:^|\s)\$[A-Z][A-Z0-9_]+$")


def variables_in(setting: str) -> list[str]:
    return _VARIABLE.findall(setting)


def unset_variables(setting: str) -> list[str]:
    return [name for name in variables_in(setting) if not value_of(name)]


def value_of(variable: str) -> str:
    """Without the line break that a value read from a file so often ends with."""
    return os.environ.get(variable, "").strip("\r\n")


def expand(setting: str, place: str) -> str:
    """The setting with its variables filled in. `place` names it in the error."""
    if unset := unset_variables(setting):
        raise ConfigError(f"{place} needs the environment variable {', '.join(unset)}. Set it and start again.")
    return _VARIABLE.sub(lambda found: value_of(found[1]), setting)


def expand_now(setting: str) -> str:
    """`expand` for a validator, whose caller knows the place."""
    if unset := unset_variables(_well_formed(setting)):
        raise ValueError(f"needs the environment variable {', '.join(unset)}; set it and start again")
    return expand(setting, "")


def _well_formed(setting: str) -> str:
    if _MISSPELT.search(_VARIABLE.sub("-", setting)):
        raise ValueError("write an environment variable as ${NAME}: with both braces, no spaces and no default")
    return setting


Secret = Annotated[str, AfterValidator(_well_formed)]
