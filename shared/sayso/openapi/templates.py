"""The keys of a document's `paths`, and the concrete paths that fit them."""

import functools
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote, unquote

VARIABLE = re.compile(r"\{([^{}]+)\}")
PATH_CHARACTERS = "/%:@!$&'()*+,;="
# RFC 6570's way to list a query's parameters, which the operation declares again.
_QUERY_EXPRESSION = re.compile(r"\{[?&][^{}]*\}")


@functools.lru_cache(maxsize=4096)
def escape_literal(text: str) -> str:
    return quote(re.sub(r"%(?![0-9a-fA-F]{2})", "%25", text), safe=PATH_CHARACTERS)


def variable_name(spelling: str) -> str:
    """Without the marks that some documents put on a variable that may hold slashes."""
    return spelling.strip("+*") or spelling


class Template:
    """A key's `#suffix` only tells operations apart, and is never sent."""

    def __init__(self, key: str, spanning: Collection[str] = ()) -> None:
        """`spanning` names the variables that may hold slashes, besides those that the key itself marks."""
        path, _, query = _QUERY_EXPRESSION.sub("", key.strip()).partition("#")[0].partition("?")
        self.query = [entry for entry in query.split("&") if entry]
        self.texts = path.removeprefix("/").split("/")
        # Each segment is split into literal, name, literal and so on.
        self.segments = [
            [variable_name(part) if index % 2 else part for index, part in enumerate(VARIABLE.split(segment))]
            for segment in self.texts
        ]
        self.names = [name for segment in self.segments for name in segment[1::2]]
        marked = [variable_name(spelling) for spelling in VARIABLE.findall(path) if variable_name(spelling) != spelling]
        self.spanning = {*marked, *spanning}.intersection(self.names)
        self._wide = [index for index, parts in enumerate(self.segments) if self.spanning.intersection(parts[1::2])]
        # As routers do, the first segment that differs decides: a literal, else the most literal text.
        self.rank = [
            (len(parts) == 1, len("".join(parts[::2])), index not in self._wide)
            for index, parts in enumerate(self.segments)
        ]

    def variable_unlike(self, other: "Template") -> str | None:
        """The first variable that stands where the other template is more specific."""
        pairs = zip(self.segments, self.rank, other.rank, strict=False)
        differing = (parts[1] for parts, mine, theirs in pairs if mine != theirs and len(parts) > 1)
        return next(differing, min(self.spanning, default=None))

    def may_overlap(self, other: "Template") -> bool:
        if self.spanning or other.spanning:
            return True
        if len(self.segments) != len(other.segments):
            return False
        pairs = zip(self.segments, other.segments, strict=True)
        return all(len(mine) > 1 or len(theirs) > 1 or unquote(mine[0]) == unquote(theirs[0]) for mine, theirs in pairs)

    def match(self, texts: list[str]) -> dict[str, str] | None:
        """The text of each variable in these escaped segments. One that is still written `{name}` is left out."""
        return next((values for groups in self._groupings(texts) if (values := self._match(groups)) is not None), None)

    def _groupings(self, texts: list[str]) -> Iterator[list[str]]:
        """The segments, with those that the template has no room for joined into one that may span."""
        extra = len(texts) - len(self.texts)
        if extra == 0:
            yield texts
        for index in reversed(self._wide) if extra > 0 else ():
            yield [*texts[:index], "/".join(texts[index : index + extra + 1]), *texts[index + extra + 1 :]]

    def _match(self, texts: list[str]) -> dict[str, str] | None:
        values: dict[str, str] = {}
        for given, own, parts in zip(texts, self.texts, self.segments, strict=True):
            if given == own:
                continue
            if VARIABLE.search(given):
                return None
            if len(parts) == 3 and not parts[0] and not parts[2] and given:
                values[parts[1]] = given
            elif (found := _match_parts(unquote(given), parts)) is not None:
                values |= {name: quote(value, safe=",;=") for name, value in found.items()}
            else:
                return None
        return values


def _match_parts(text: str, parts: list[str]) -> dict[str, str] | None:
    """Works from the right, so that `{name}.{format}` splits at the last dot. A regex could backtrack for ever."""
    literals, names = [unquote(part) for part in parts[::2]], parts[1::2]
    if not names:
        return {} if text == literals[0] else None
    if not text.startswith(literals[0]) or not text[len(literals[0]) :].endswith(literals[-1]):
        return None
    rest = text[len(literals[0]) :].removesuffix(literals[-1])
    values = {}
    for name, literal in zip(names[:0:-1], literals[-2:0:-1], strict=True):
        at = rest.rfind(literal, 1, len(rest) - 1)
        if at < 0:
            return None
        rest, values[name] = rest[:at], rest[at + len(literal) :]
    return {names[0]: rest, **values} if rest else None
