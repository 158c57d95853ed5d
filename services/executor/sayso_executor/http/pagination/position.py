"""Which page a request asks for: in its query, or in the body of a search by POST."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sayso.openapi.model import Paging
from sayso_executor.http.urls import with_query


@dataclass(frozen=True)
class Position:
    url: str
    body: Any

    def value(self, paging: Paging, name: str | None) -> Any:
        """What the request gives for the paging or size parameter `name`, which is dotted in a nested body."""
        if not paging.in_body:
            return self._query().get(name or "")
        value = self.body
        for key in (name or "").split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def sent(self, paging: Paging | None) -> list[str]:
        """The values that a reply may merely be echoing."""
        in_body = [str(self.value(paging, paging.parameter))] if paging and paging.in_body else []
        return [*self._query().values(), *in_body]

    def at(self, paging: Paging, value: object) -> "Position":
        if paging.in_body:
            return Position(self.url, _with_field(self.body, paging.parameter.split("."), value))
        return Position(with_query(self.url, {paging.parameter: str(value)}), self.body)

    def _query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))


def _with_field(body: Any, keys: list[str], value: object) -> Any:
    if not keys:
        return value
    fields = body if isinstance(body, dict) else {}
    return {**fields, keys[0]: _with_field(fields.get(keys[0]), keys[1:], value)}
