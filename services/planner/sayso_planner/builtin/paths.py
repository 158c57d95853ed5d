"""What REST convention lets a path say."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sayso.openapi.search import stems
from sayso_planner.builtin.english import ARTICLES, PREPOSITIONS, stemmed

ID_WORDS = stemmed("id uid uuid guid identifier uri urn")
SERIAL_WORDS = stemmed("number index no")
NAME_WORDS = stemmed("name title username login slug handle")
# Parts of a parameter's name that say how a thing is picked out, but not what it is.
KEY_WORDS = ID_WORDS | SERIAL_WORDS | stemmed("name slug key code")
SELF_SEGMENTS = stemmed("me my self")
_SILENT = ARTICLES | PREPOSITIONS | stemmed("api v rest list json get")


@dataclass(frozen=True)
class Segment:
    text: str
    # The parameter that the segment holds, or else its words.
    parameter: str
    words: tuple[str, ...]


@lru_cache(maxsize=4096)
def segments(path: str) -> tuple[Segment, ...]:
    found = []
    for text in filter(None, re.split(r"[?#]", path)[0].split("/")):
        found += [Segment(text, name, ()) for name in re.findall(r"\{(.*?)\}", text)]
        if words := tuple(word for word in stems(re.sub(r"\{.*?\}", " ", text)) if word not in _SILENT):
            found.append(Segment(text, "", words))
    return tuple(found)


def outline(path: str) -> tuple[str, ...]:
    """The path without its parameters' names, which operations on one resource need not share."""
    return tuple("{}" if segment.parameter else segment.text for segment in segments(path))


def head_noun(path: str) -> str:
    """The last word of the last literal segment."""
    return next((segment.words[-1] for segment in reversed(segments(path)) if segment.words), "")


def parameter_nouns(path: str, name: str) -> tuple[str, ...]:
    """What a path parameter picks out: by its own name first, then by the collection that it indexes."""
    parts = segments(path)
    place = next((place for place, segment in enumerate(parts) if segment.parameter == name), 0)
    own = [word for word in stems(name.replace("name", "_name")) if word not in KEY_WORDS]
    leads_pair = place + 1 < len(parts) and bool(parts[place + 1].parameter)
    collection = next((segment.words[-1:] for segment in reversed(parts[:place]) if segment.words), ())
    return tuple(dict.fromkeys([*own[-1:], *(() if leads_pair and own else collection)]))
