"""Joins the pages of a list, and works out from each whether there is another and where."""

import re
import string
from typing import Any
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

from sayso.catalog.model import Operation
from sayso.lists import find_rows
from sayso_executor.http.credentials import with_query
from sayso_executor.http.transport import Response, origin

# Names in a list's wrapper, lower case and without punctuation. Those of nested objects are joined: `links.next`.
_NEXT = re.compile(
    r"(odata|links|paging|pagination|meta|responsemetadata)?next(page)?(url|uri|link|href|cursor|token|offset)?"
)
_CURSOR = re.compile(
    r"(paging|pagination|meta|metadata|pageinfo|cursors)?((end)?cursor|after|continue|continuation(token)?)"
)
_MORE = re.compile(r"(paging|pagination|meta|pageinfo)?(has)?(more(results)?|(?<=has)next(page)?)")
_TOTAL = re.compile(r"odatacount|(paging|pagination|meta|page)?total(count|results|items|elements|size)?")
_PAGES = re.compile(r"(paging|pagination|meta|page)?(totalpages|pagecount|lastpage)")
_PAGE = re.compile(r"(paging|pagination|meta)?(current)?page(number)?")
_AFTER_ID = re.compile(r"(starting)?after(id)?|sinceid")
# Servers cap a page's size without saying so, nearly always at one of these.
_USUAL_CAPS = (20, 25, 30, 50, 100, 200, 250, 500, 1000)


class Pages:
    """`body` is the first page, with the rows of the others added to its list."""

    def __init__(self, operation: Operation, response: Response, body: Any) -> None:
        self.body = body
        self.count = self.asked = 1
        # True until a page shows that the list has ended.
        self.more = False
        self.next_url: str | None = None
        self._operation = operation
        self._rows = find_rows(body) or []
        self._first_size = len(self._rows)
        self._last_page = list(self._rows)
        self._fetched = {response.url}
        self._linked = False
        self._look_ahead(response, body)

    def add(self, response: Response, body: Any) -> None:
        self.asked += 1
        rows, paging = find_rows(body), self._operation.paging
        if rows is None or (rows and rows in (self._last_page, self._rows[: self._first_size])):
            if rows and paging and paging.kind == "page" and _query(response.url).get(paging.parameter) == "1":
                # The document allowed a page 0, yet the API counts from 1.
                self.next_url = with_query(response.url, {paging.parameter: "2"})
                return
            # An API that ignores the parameter repeats itself. The list is whole unless it said that there is more.
            self.more, self.next_url = self._promised or (rows is None and bool(body)), None
            return
        self._fetched.add(response.url)
        self._rows += rows
        self._last_page = rows
        self.count += bool(rows)
        if isinstance(body, dict) and isinstance(self.body, dict):
            self.body.update({key: body.get(key) for key in self.body if _leads_on(key)})
        self._look_ahead(response, body)

    def _look_ahead(self, response: Response, body: Any) -> None:
        signs = _signs(body)
        said = self._said_more(response, signs)
        self._linked |= "next" in response.links
        self._promised = bool(said)
        self.more = self._looks_full(response.url) if said is None else said
        url = self._link(response, signs) or self._by_parameter(response.url, signs) if self.more else None
        self.next_url = url if url not in self._fetched and find_rows(self.body) is not None else None

    def _said_more(self, response: Response, signs: dict[str, Any]) -> bool | None:
        """Whether the API says that there is more, or None if it does not say."""
        if "next" in response.links:
            return bool(self._last_page) or not self._linked
        if self._linked or response.links.keys() & {"prev", "last"}:
            return False
        if flags := [value for value in _matching(_MORE, signs) if isinstance(value, bool)]:
            return flags[0]
        if pointers := _matching(_NEXT, signs):
            return any(pointers)
        if not self._last_page:
            return False
        if (pages := _number(_PAGES, signs)) is not None and (page := _number(_PAGE, signs)):
            return max(page, self.count) < pages
        total = _integer(response.headers.get("X-Total-Count"))
        if total is not None or (total := _number(_TOTAL, signs)) is not None:
            return self._skipped(response.url) + len(self._rows) < total
        return True if any(_matching(_CURSOR, signs)) else None

    def _looks_full(self, url: str) -> bool:
        paging, size = self._operation.paging, len(self._last_page)
        if paging is None:
            return False
        if self.count > 1:
            return size >= self._first_size
        if asked := _integer(_query(url).get(paging.size_parameter or "")):
            return size == asked or (size < asked and size in _USUAL_CAPS)
        if default := _integer(self._schema(paging.size_parameter).get("default")):
            return size >= default
        return paging.kind != "cursor" or size in (10, *_USUAL_CAPS)

    def _link(self, response: Response, signs: dict[str, Any]) -> str | None:
        """The next page's address, if the API gave one that may be trusted with the credentials."""
        in_header = response.links.get("next")
        in_body = (value for value in _matching(_NEXT, signs) if isinstance(value, str) and "?" in value)
        if not (target := in_header or next(in_body, None)):
            return None
        url = resolved(response.url, target)
        # A body may hold other people's text, and a POST to another path may be a write.
        anywhere = in_header and self._operation.method == "GET"
        return url if url and (anywhere or _path(url) == _path(response.url)) else None

    def _by_parameter(self, url: str, signs: dict[str, Any]) -> str | None:
        if (paging := self._operation.paging) is None:
            return None
        current = _integer(_query(url).get(paging.parameter))
        if paging.kind == "offset":
            value: Any = (current or 0) + len(self._last_page)
        elif paging.kind == "page":
            schema = self._schema(paging.parameter)
            known = (current, _number(_PAGE, signs), *(_integer(schema.get(key)) for key in ("default", "minimum")), 1)
            value = next(number for number in known if number is not None) + 1
        else:
            value = self._cursor(_plain(paging.parameter), signs)
        return None if value is None else with_query(url, {paging.parameter: str(value)})

    def _cursor(self, parameter: str, signs: dict[str, Any]) -> str | int | None:
        offered = [
            signs.get(f"next{parameter}"),
            *_matching(_NEXT, signs),
            *_matching(_CURSOR, signs),
            signs.get(parameter),
        ]
        if _AFTER_ID.fullmatch(parameter) and self._last_page and isinstance(self._last_page[-1], dict):
            offered.append(self._last_page[-1].get("id"))
        return next(
            (value for value in offered if value and type(value) in (str, int) and "://" not in str(value)), None
        )

    def _skipped(self, url: str) -> int:
        """The rows before the first page, when the call itself began part of the way through."""
        paging = self._operation.paging
        if paging is None or paging.kind != "offset":
            return 0
        return max(0, (_integer(_query(url).get(paging.parameter)) or 0) + len(self._last_page) - len(self._rows))

    def _schema(self, name: str | None) -> dict[str, Any]:
        return next((item.schema for item in self._operation.parameters if item.name == name), {})


def resolved(url: str, target: str) -> str | None:
    """Where a link in the reply to `url` leads, or None if that is another server."""
    try:
        joined = quote(urljoin(url, target).partition("#")[0], safe=string.punctuation, errors="replace")
    except ValueError:
        return None
    return joined if origin(joined) == origin(url) else None


def _signs(body: Any, prefix: str = "", depth: int = 3) -> dict[str, Any]:
    """The scalars in a list's wrapper, by plain name. A wrapper around the list itself adds nothing to the names."""
    signs: dict[str, Any] = {}
    if isinstance(body, dict) and depth and (prefix or find_rows(body) is not None):
        for key, value in body.items():
            if isinstance(value, dict):
                signs |= _signs(value, "" if find_rows(value) is not None else _plain(key), depth - 1)
            elif not isinstance(value, list):
                signs[prefix + _plain(key)] = value
    return signs


def _leads_on(key: str) -> bool:
    return any(pattern.fullmatch(_plain(key)) for pattern in (_NEXT, _MORE, _CURSOR))


def _matching(pattern: re.Pattern[str], signs: dict[str, Any]) -> list[Any]:
    return [value for name, value in signs.items() if pattern.fullmatch(name)]


def _number(pattern: re.Pattern[str], signs: dict[str, Any]) -> int | None:
    return next((number for value in _matching(pattern, signs) if (number := _integer(value)) is not None), None)


def _integer(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def _path(url: str) -> str:
    return urlsplit(url).path.rstrip("/")
