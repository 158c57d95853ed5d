"""One API's credentials: adding them to a request, and knowing them again in a reply."""

from collections import deque
from dataclasses import replace
from urllib.parse import quote_plus

import aiohttp

from sayso.config import Config
from sayso.config.apis import ApiConfig, OAuth2Config
from sayso.config.variables import expand, value_of
from sayso.errors import ConfigError
from sayso.openapi.model import WireRequest
from sayso_executor.http.auth.redaction import Redactor, secrets_in
from sayso_executor.http.urls import with_query


def missing_credentials(config: Config) -> dict[str, list[str]]:
    """The unset variables of each API that has any."""
    unset = {
        name: [variable for variable in api.credential_variables() if not value_of(variable)]
        for name, api in config.apis.items()
    }
    return {name: variables for name, variables in unset.items() if variables}


class Credentials:
    def __init__(self, name: str, api: ApiConfig) -> None:
        """Raises ConfigError if a variable is unset, or a value cannot be sent."""
        place = f"apis.{name}"
        self._headers = {key: expand(value, f"{place}.headers.{key}").strip() for key, value in api.headers.items()}
        self._query = {key: expand(value, f"{place}.query.{key}") for key, value in api.query.items()}
        settings = [*api.headers.items(), *api.query.items()]
        if api.bearer is not None:
            self._headers["Authorization"] = f"Bearer {expand(api.bearer, f'{place}.bearer').strip()}"
            settings.append(("bearer", f"Bearer {api.bearer}"))
        if api.basic:
            header = _basic(expand(api.basic.username, f"{place}.basic"), expand(api.basic.password, f"{place}.basic"))
            self._headers["Authorization"] = header
            settings += [("Authorization", header), ("password", api.basic.password)]
        if api.oauth2:
            settings += [("Authorization", client_login(api.oauth2)), ("secret", api.oauth2.client_secret)]
        for key, value in self._headers.items():
            if not value.isprintable():
                raise ConfigError(f"The {key} header of {place} holds a line break or a control character. Remove it.")
        self._secrets = {secret for key, setting in settings for secret in secrets_in(key, setting)}
        self._fetched: deque[str] = deque(maxlen=8)
        self.redactor = Redactor(self._secrets)

    def hide(self, token: str) -> None:
        """Redact a fetched token from now on. The last few are kept, since calls that used them may be in flight."""
        if token not in self._fetched:
            self._fetched.append(token)
            self.redactor = Redactor([*self._secrets, *self._fetched])

    def added_to(self, request: WireRequest, token: str | None) -> WireRequest:
        own = {**self._headers, "Authorization": f"Bearer {token}"} if token else self._headers
        headers = {name.lower(): (name, value) for name, value in request.headers.items()}
        for name, value in own.items():
            key = name.lower()
            # How the body is encoded was part of the plan.
            if key != "content-type" or key not in headers:
                headers[key] = (name, value)
        url = with_query(request.url, self._query) if self._query else request.url
        return replace(request, url=url, headers=dict(headers.values()))


def client_fields(oauth2: OAuth2Config) -> dict[str, str]:
    return {name: expand(getattr(oauth2, name), f"oauth2.{name}") for name in ("client_id", "client_secret")}


def client_login(oauth2: OAuth2Config) -> str:
    """OAuth2's variant of basic authentication."""
    return _basic(*map(quote_plus, client_fields(oauth2).values()))


def _basic(username: str, password: str) -> str:
    if ":" in username:
        raise ConfigError("The user name for basic authentication holds a colon. Give the password as `password`.")
    return aiohttp.encode_basic_auth(username, password)
