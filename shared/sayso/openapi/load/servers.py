"""Chooses the base URL of each operation."""

import re
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from sayso.config.apis import ApiConfig
from sayso.errors import ConfigError
from sayso.openapi.load.fetching import is_url
from sayso.openapi.templates import PATH_CHARACTERS, VARIABLE
from sayso.openapi.tolerant import mapping, sequence, text, texts

_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+(%\w+)?")


def as_base_url(url: str) -> str:
    """The URL, escaped and without a final slash. Raises ValueError, whose text never repeats the URL."""
    try:
        parts = urlsplit(url)
        whole = is_url(url) and _HOST.fullmatch(parts.hostname or "") and parts.port != 0
    except ValueError:
        whole = False
    if not whole or re.search(r"[\x00-\x1f{}\\]", url):
        raise ValueError("must be a whole URL, such as https://api.example.com/v1")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password, since every plan shows it; use a credential setting")
    if "?" in url or "#" in url:
        raise ValueError("must not hold a query or a fragment; use the query setting")
    return f"{parts.scheme}://{parts.netloc}{quote(parts.path.rstrip('/'), safe=PATH_CHARACTERS)}"


class Servers:
    def __init__(self, name: str, config: ApiConfig, root: dict[str, Any], location: str) -> None:
        self._config = config
        self._home = location if is_url(location) else ""
        self.variables: set[str] = set()
        try:
            self._override = as_base_url(config.base_url) if config.base_url else ""
        except ValueError as error:
            raise ConfigError(f"apis.{name}.base_url {error}.") from None
        declared = self._expand(root.get("servers")) or _swagger_servers(root, self._home)
        self.declared = tuple(_usable(url, self._home) or url for url in declared if "@" not in url)
        self._default = _first_usable(declared or ["/"], self._home)

    def base_url(self, item: dict[str, Any], operation: dict[str, Any]) -> str:
        """Empty if there is no server to call."""
        own = self._expand(operation.get("servers")) or self._expand(item.get("servers"))
        if self._override:
            return self._override
        if own:
            return _first_usable(own, self._home or (self._default and f"{self._default}/"))
        schemes = texts(operation.get("schemes"))
        scheme, _, rest = self._default.partition("://")
        if rest and scheme not in schemes and {"http", "https"} & set(schemes):
            return f"{'https' if 'https' in schemes else 'http'}://{rest}"
        return self._default

    def _expand(self, servers: Any) -> list[str]:
        entries = [{"url": server} if isinstance(server, str) else mapping(server) for server in sequence(servers)]
        return [self._fill(entry) for entry in entries if "url" in entry]

    def _fill(self, server: dict[str, Any]) -> str:
        def value(found: re.Match[str]) -> str:
            self.variables.add(found[1])
            variable = mapping(mapping(server.get("variables")).get(found[1]))
            default = variable.get("default", next(iter(texts(variable.get("enum"))), found[0]))
            return self._config.server_variables.get(found[1], text(default))

        return VARIABLE.sub(value, text(server["url"]).strip())


def _swagger_servers(root: dict[str, Any], home: str) -> list[str]:
    host, path = text(root.get("host")).rpartition("://")[2].rstrip("/"), text(root.get("basePath")).strip("/")
    if not host:
        return [f"/{path}"] if path else []
    schemes: list[str] = [scheme for scheme in ("https", "http") if scheme in texts(root.get("schemes"))]
    usual = home.partition(":")[0] or ("http" if host.partition(":")[0] in ("localhost", "127.0.0.1") else "https")
    return [f"{scheme}://{host}/{path}" for scheme in schemes or [usual]]


def _first_usable(urls: list[str], home: str) -> str:
    return next(filter(None, (_usable(url, home) for url in urls)), "")


def _usable(url: str, home: str) -> str:
    try:
        return as_base_url(urljoin(home or ("https:" if url.startswith("//") else ""), url or "/"))
    except ValueError:
        return ""
