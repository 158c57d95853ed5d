"""The lines of a first `sayso.toml` that say how to log in to the API."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from sayso.config.variables import variables_in
from sayso.openapi import Api
from sayso.openapi.tolerant import mapping, text
from sayso.render.text import shorten, visible
from sayso_cli.configuring.toml import toml_key, toml_string

_FROM_ENVIRONMENT = "# ${NAME} is read from the environment, by the executor alone."
_ONLY_FOR_THE_DOCUMENT = ("accept", "accept-encoding", "user-agent", "host", "connection", "content-type")
_SCHEME = re.compile("[A-Za-z-]{1,12} ")
_KEY_NAME = re.compile("key|token|secret|auth", re.IGNORECASE)
# As in `prefix it with "Token"`, or `Token <key>`.
_PREFIX = re.compile(
    r"""(?:prefix|prepend|preced)\w*\b[^"'`.]*["'`](\w+) ?["'`]|\b(Bearer|Token) [<{]""", re.IGNORECASE
)


@dataclass(frozen=True)
class _Login:
    # The lowest is switched on.
    rank: int
    setting: str
    note: str = ""


def _variable_prefix(name: str) -> str:
    prefix = re.sub(r"\W", "_", name.upper(), flags=re.ASCII)
    return prefix if prefix[0].isalpha() else f"API_{prefix}"


def header_lines(name: str, headers: dict[str, str]) -> list[str]:
    """The login that fetched the document, with a variable in place of each value."""
    prefix, settings = _variable_prefix(name), []
    sent = {header: value for header, value in headers.items() if header.lower() not in _ONLY_FOR_THE_DOCUMENT}
    for header, value in sent.items():
        scheme = _SCHEME.match(value) if header.lower() == "authorization" else None
        variable = "TOKEN" if len(sent) == 1 else re.sub(r"\W", "_", header.upper())
        written = value if variables_in(value) else f"{scheme[0] if scheme else ''}${{{prefix}_{variable}}}"
        settings.append(f"{toml_key(header)} = {toml_string(written)}")
    return ["", _FROM_ENVIRONMENT, f"headers = {{ {', '.join(settings)} }}"] if settings else []


def login_lines(name: str, api: Api) -> list[str]:
    prefix = _variable_prefix(name)
    server = next((operation.base_url for operation in api.operations), "")
    found = (_login(scheme, prefix, server) for scheme in api.security_schemes.values())
    logins: dict[str, _Login] = {}
    for login in sorted(filter(None, found), key=lambda login: login.rank):
        logins.setdefault(login.setting, login)
    if not logins:
        return ["", "# The document asks for no login. If the API does:", f'# bearer = "${{{prefix}_TOKEN}}"']
    lines = [f"{login.setting}  # {login.note}" if login.note else login.setting for login in logins.values()]
    if others := [f"# {line}" for line in lines[1:]]:
        others.insert(0, "# The document also offers:")
    return ["", _FROM_ENVIRONMENT, lines[0], *others]


def _login(scheme: dict[str, Any], prefix: str, server: str) -> _Login | None:
    note = shorten(visible(" ".join(text(scheme.get("description")).split())), 100)
    bearer = f'bearer = "${{{prefix}_TOKEN}}"'
    match text(scheme.get("type")), text(scheme.get("scheme")):
        case "http", "bearer":
            return _Login(0, bearer, note)
        case "http", "basic":
            return _Login(
                4, f'basic = {{ username = "${{{prefix}_USER}}", password = "${{{prefix}_PASSWORD}}" }}', note
            )
        case "apiKey", _:
            return _api_key(scheme, prefix, note)
        case "oauth2" | "openIdConnect", _:
            flow = mapping(mapping(scheme.get("flows")).get("clientCredentials"))
            return _client_credentials(flow, prefix, server) or _Login(6, bearer, "a token that you got by signing in")
    return None


def _api_key(scheme: dict[str, Any], prefix: str, note: str) -> _Login | None:
    name, location = text(scheme.get("name")), text(scheme.get("in"))
    if not re.fullmatch(r"[\w.\[\]-]+" if location == "query" else r"[\w.-]+", name, re.ASCII):
        return None
    if name.lower() == "authorization" and location == "header":
        found = _PREFIX.search(text(scheme.get("description"))[:2000])
        word = f"{found[1] or found[2]} " if found else ""
        note = note if found else "put a word such as Bearer before it, if the API wants one"
        return _Login(1, f'headers = {{ Authorization = "{word}${{{prefix}_TOKEN}}" }}', note)
    if location == "cookie":
        return _Login(7, f'headers = {{ Cookie = "{name}=${{{prefix}_COOKIE}}" }}', note)
    table, rank = ("query", 5) if location == "query" else ("headers", 3)
    if _KEY_NAME.search(name):
        return _Login(rank, f'{table} = {{ {toml_key(name)} = "${{{prefix}_API_KEY}}" }}', note)
    variable = re.sub(r"\W", "_", name.upper())
    return _Login(8, f'{table} = {{ {toml_key(name)} = "${{{prefix}_{variable}}}" }}', note)


def _client_credentials(flow: dict[str, Any], prefix: str, server: str) -> _Login | None:
    written = text(flow.get("tokenUrl"))
    url = urljoin(f"{server}/", written) if re.fullmatch(r"[\w:/.?&=%~-]+", written, re.ASCII) else ""
    # Nothing like ${NAME} passes, or a document could have a variable sent to its author.
    if not url.startswith(("http://", "https://")):
        return None
    client = f'client_id = "${{{prefix}_CLIENT_ID}}", client_secret = "${{{prefix}_CLIENT_SECRET}}"'
    scopes = ", ".join(map(toml_string, list(mapping(flow.get("scopes")))[:8]))
    note = f"scopes on offer: {scopes}" if scopes else ""
    return _Login(2, f"oauth2 = {{ token_url = {toml_string(url)}, {client}, scopes = [] }}", note)
