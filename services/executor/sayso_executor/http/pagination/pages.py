"""Joins the pages of a list, and works out from each whether there is another and where."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sayso.model.lists import find_rows
from sayso.openapi.model import Operation, Paging
from sayso_executor.http.pagination.metadata import Signs, integer, leads_on, plain
from sayso_executor.http.transport import Response
from sayso_executor.http.urls import on_same_server, same_path, with_query

_AFTER_ID = re.compile(r"(starting|page)?after")
# Servers cap a page's size without saying so, nearly always at one of these.
_USUAL_CAPS = (20, 25, 30, 50, 100, 200, 250, 500, 1000)


class Pages:
    """Adds the rows of later pages to the list in the first page's body, in place."""

    def __init__(self, operation: Operation, response: Response, body: Any) -> None:
        self.count = 1
        # Whether the list may go on, and where, if that is known.
        self.more = "next" in response.links
        self.next_url: str | None = None
        self._operation = operation
        self._paging = operation.paging
        self._body = body
        self._fetched = {response.url}
        self._linked = self._promised = self.more
        if (rows := find_rows(body, paged=self._linked or self._paging is not None)) is not None:
            self._rows, self._first_page, self._last_page = rows, list(rows), list(rows)
            self._skipped = self._position(response.url) if self._paging and self._paging.kind == "offset" else 0
            self._look_ahead(response, body, rows)

    def add(self, response: Response, body: Any) -> None:
        self._fetched.add(response.url)
        rows = find_rows(body, paged=True)
        if rows is None:
            self.more, self.next_url = self._promised or bool(body), None
        elif not (fresh := self._unseen(rows)) and rows:
            self._repeated(response.url)
        else:
            self._rows += fresh
            self._last_page = rows
            self.count += bool(rows)
            if isinstance(body, dict) and isinstance(self._body, dict):
                self._body.update({name: body.get(name) for name in self._body if leads_on(name)})
            self._look_ahead(response, body, rows)

    def _unseen(self, rows: list[Any]) -> list[Any]:
        """Pages overlap when the list changes meanwhile. Rows without an id may be equal and still be two."""
        if rows in (self._first_page, self._last_page):
            return []
        seen = {str(row["id"]): row for row in self._rows if isinstance(row, dict) and "id" in row}
        return [row for row in rows if not (isinstance(row, dict) and seen.get(str(row.get("id"))) == row)]

    def _repeated(self, url: str) -> None:
        if self._paging and self._paging.kind == "page" and self._position(url) == 1:
            # The document allowed a page 0, yet the API counts from 1.
            self.next_url = with_query(url, {self._paging.parameter: "2"})
        else:
            # The API ignores the parameter, so the list is whole unless it said otherwise.
            self.more, self.next_url = self._promised, None

    def _look_ahead(self, response: Response, body: Any, rows: list[Any]) -> None:
        signs = Signs(body, rows, response.headers, _query(response.url).values())
        if "next" in response.links:
            said: bool | None = bool(rows) or self.count == len(self._fetched)
            self._linked = True
        elif self._linked or response.links.keys() & {"prev", "last"} or not (rows or signs.leads):
            said = False
        else:
            said = signs.more(self.count, self._skipped + len(self._rows))
        # An API that pointed onward before, and now says nothing, has finished.
        self.more = (not self._promised and self._looks_full(response.url)) if said is None else said
        self._promised = bool(said)
        url = (self._link(response, signs) or self._by_parameter(response.url, signs)) if self.more else None
        self.next_url = None if url in self._fetched else url

    def _looks_full(self, url: str) -> bool:
        size = len(self._last_page)
        if self._paging is None:
            return False
        if self.count > 1:
            return size >= len(self._first_page)
        if asked := integer(_query(url).get(self._paging.size_parameter or "")):
            return size == asked or (size < asked and size in _USUAL_CAPS)
        if default := integer(self._schema(self._paging.size_parameter).get("default")):
            return size >= default
        return self._paging.kind != "cursor" or size in (10, *_USUAL_CAPS)

    def _link(self, response: Response, signs: Signs) -> str | None:
        """The next page's address, if the API gave one. It is always on the path that was approved."""
        in_header = response.links.get("next")
        target = in_header or next(filter(_is_address, signs.leads), None)
        url = on_same_server(response.url, target) if target else None
        if url is None or same_path(url, response.url):
            return url
        # Some APIs link to another name for the same list. A body gets no such trust: it may hold anyone's text.
        query = urlsplit(url).query
        return f"{response.url.partition('?')[0]}?{query}" if in_header and query else None

    def _by_parameter(self, url: str, signs: Signs) -> str | None:
        match self._paging:
            case Paging(kind="offset", parameter=parameter):
                value: object = self._position(url) + len(self._last_page)
            case Paging(kind="page", parameter=parameter):
                schema = self._schema(parameter)
                known = (_query(url).get(parameter), signs.page, schema.get("default"), schema.get("minimum"), 1)
                value = next(number for number in map(integer, known) if number is not None) + 1
            case Paging(parameter=parameter):
                last = self._last_page[-1] if self._last_page and _AFTER_ID.fullmatch(plain(parameter)) else None
                last_id = last.get("id") if isinstance(last, dict) else None
                value = next((lead for lead in signs.leads if not _is_address(lead)), last_id)
            case _:
                return None
        return None if value is None else with_query(url, {parameter: str(value)})

    def _position(self, url: str) -> int:
        return integer(_query(url).get(self._paging.parameter if self._paging else "")) or 0

    def _schema(self, name: str | None) -> dict[str, Any]:
        return next((item.schema for item in self._operation.parameters if item.name == name), {})


def _is_address(lead: object) -> bool:
    return isinstance(lead, str) and ("?" in lead or "://" in lead)


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))
