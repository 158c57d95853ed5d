"""Changes to a URL that leave the rest of it spelt as it was."""

import string
from urllib.parse import quote, unquote_plus, urlencode, urljoin, urlsplit

from yarl import URL


def origin(url: str) -> str:
    """Scheme, host and port, in one spelling. Empty if the URL has none, or carries a login."""
    try:
        parsed = URL(url)
        return "" if "@" in parsed.raw_authority else str(parsed.origin())
    except ValueError:
        return ""


def on_same_server(url: str, target: str) -> str | None:
    """Where a link in the reply to `url` leads, or None if that is another server."""
    try:
        joined = quote(urljoin(url, target).partition("#")[0], safe=string.punctuation, errors="replace")
    except ValueError:
        return None
    return joined if origin(joined) == origin(url) else None


def same_path(url: str, other: str) -> bool:
    return urlsplit(url).path.rstrip("/") == urlsplit(other).path.rstrip("/")


def with_query(url: str, values: dict[str, str]) -> str:
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in values]
    return f"{address}?{'&'.join([*kept, urlencode(values, quote_via=quote)])}"


def path_and_query(url: str) -> str:
    return urlsplit(url)._replace(scheme="", netloc="", fragment="").geturl()
