"""Writes text from a document as TOML, so that it cannot become a setting of its own."""

import json
import re

from sayso.render.text import visible


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_string(name)


def toml_string(value: str) -> str:
    return json.dumps(visible(value), ensure_ascii=False)
