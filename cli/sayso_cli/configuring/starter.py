"""The text of a first `sayso.toml`, from what an API's document says of its servers and logins."""

import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from sayso.openapi import Api
from sayso.openapi.tolerant import mapping, text
from sayso.render.text import shorten, visible

_GENERIC = ("swagger", "openapi", "api", "rest", "http", "the")
_LOOKUP = re.compile(r"(search|query|lookup|find)/?$", re.IGNORECASE)
_KEY_NAME = re.compile("key|token|secret|auth", re.IGNORECASE)
# As in `prefix it with "Token"`, or `Token <key>`.
_PREFIX = re.compile(
    r"""(?:prefix|prepend|preced)\w*\b[^"'`.]*["'`](\w+) ?["'`]|\b(Bearer|Token) [<{]""", re.IGNORECASE
)

_REST = """\
# idempotency_header = "Idempotency-Key"  # only if the API honours it: writes may then be retried
# ca_file = "ca.pem"                      # for a private certificate authority
timeout_seconds = 30

[planner]
model = "builtin"  # or "openai:NAME", "anthropic:NAME", "ollama:NAME"

[approval]
ttl_seconds = 3600  # how long a plan waits for a decision

# Every plan needs one approval, unless a rule says otherwise. This one would let lookups run unasked.
# [[policy]]
# match = "reads"
# approvals = 0

# With no users there is one local user, and Sayso listens on this machine only.
# [users.ada]
# token = "${ADA_TOKEN}"
# roles = ["request", "approve"]
"""


@dataclass(frozen=True)
class _Login:
    # The lowest is switched on.
    rank: int
    setting: str
    note: str = ""


def name_from(title: str) -> str:
    """The first word that tells the API from others."""
    words = re.findall(
        "[a-z][a-z0-9]+", unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    )
    return next((word[:30] for word in words if word not in _GENERIC), "api")


def starter(name: str, spec: str, api: Api) -> str:
    lines = [
        "# Sayso's settings. `sayso check` says what is wrong with them; docs/configuration.md lists them all.",
        "",
        f"[apis.{_key(name)}]",
        f"spec = {_quoted(spec)}",
        *_server_lines(api),
        *_login_lines(name, api),
        "",
    ]
    if lookups := [f"{op.method} {op.path}" for op in api.operations if op.write and _LOOKUP.search(op.path)]:
        lines.append(f"# read_only = [{', '.join(map(_quoted, lookups[:8]))}]  # if these only look things up")
    return "\n".join([*lines, _REST])


def _server_lines(api: Api) -> list[str]:
    in_use = {operation.base_url for operation in api.operations}
    others = [f"# base_url = {_quoted(url)}" for url in api.servers[:8] if url not in in_use and "://" in url]
    if len(in_use - {""}) > 1:
        return ["# The operations have servers of their own. Setting base_url would send them all to one.", *others]
    if url := max(in_use, default=""):
        return [f"base_url = {_quoted(url)}  # where the calls go", *others]
    path = next((server for server in api.servers if server.startswith("/")), "").rstrip("/")
    return ["# The document names no server. Say where the API runs:", f"# base_url = {_quoted(f'http://HOST{path}')}"]


def _login_lines(name: str, api: Api) -> list[str]:
    prefix = re.sub(r"\W", "_", name.upper(), flags=re.ASCII)
    prefix = prefix if prefix[0].isalpha() else f"API_{prefix}"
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
    return ["", "# ${NAME} is read from the environment, by the executor alone.", lines[0], *others]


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
        return _Login(rank, f'{table} = {{ {_key(name)} = "${{{prefix}_API_KEY}}" }}', note)
    variable = re.sub(r"\W", "_", name.upper())
    return _Login(8, f'{table} = {{ {_key(name)} = "${{{prefix}_{variable}}}" }}', note)


def _client_credentials(flow: dict[str, Any], prefix: str, server: str) -> _Login | None:
    written = text(flow.get("tokenUrl"))
    url = urljoin(f"{server}/", written) if re.fullmatch(r"[\w:/.?&=%~-]+", written, re.ASCII) else ""
    # Nothing like ${NAME} passes, or a document could have a variable sent to its author.
    if not url.startswith(("http://", "https://")):
        return None
    client = f'client_id = "${{{prefix}_CLIENT_ID}}", client_secret = "${{{prefix}_CLIENT_SECRET}}"'
    scopes = ", ".join(map(_quoted, list(mapping(flow.get("scopes")))[:8]))
    note = f"scopes on offer: {scopes}" if scopes else ""
    return _Login(2, f"oauth2 = {{ token_url = {_quoted(url)}, {client}, scopes = [] }}", note)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)


def _quoted(value: str) -> str:
    return json.dumps(visible(value), ensure_ascii=False)
