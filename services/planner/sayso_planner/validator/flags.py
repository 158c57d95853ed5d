"""Whether the user asked for a flag, a null or an empty value. These are never typed as they are sent."""

import re
from typing import Any

from sayso.openapi.search import words
from sayso_planner.validator.fields import Field
from sayso_planner.validator.words import Words

_NEGATION = re.compile(
    r"\b(no|not|non|never|without|off|false|disable|stop|skip|remove|clear|empty|unset|drop|revoke|null|none)\b|n't\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;.\n]|\b(?:and|but)\b", re.IGNORECASE)
_FILLERS = frozenset({"is", "has", "can", "with", "as", "at", "on", "to", "of", "in", "the", "for", "by"})


def asking_words(value: Any, field: Field, said: Words) -> str:
    """The words that name the field, in a clause that agrees with `value`. Empty if there are none."""
    for word in words(field.name):
        if word in _FILLERS:
            continue
        # "Unlock" speaks of `locked`, and says no.
        for (start, end), opposite in [(span, bool(un)) for un in ("", "un") for span in said.with_stem(un + word)]:
            before = _CLAUSE_END.split(said.text[max(start - 60, 0) : start])[-1]
            after = _CLAUSE_END.split(said.text[end : end + 30])[0]
            denied = bool(_NEGATION.search(f"{before} {after}")) != opposite
            if denied != (value is True or value == "true"):
                return " ".join([*before.split()[-3:], said.text[start:end], *after.split()[:2]])
    return ""
