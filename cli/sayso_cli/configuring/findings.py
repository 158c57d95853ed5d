"""Looks over a configuration for what would go wrong once Sayso runs. Sends no request to any API."""

import socket
import ssl
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from sayso.config import Config
from sayso.config.apis import ApiConfig
from sayso.config.approval import Rule
from sayso.config.variables import expand, value_of
from sayso.errors import ConfigError
from sayso.model.plans import Call
from sayso.model.steps import Reference
from sayso.openapi import Api, Operation, load_api
from sayso.policy import rules
from sayso_approval.notifications.webhooks import Receiver
from sayso_executor.http.auth.credentials import Credentials
from sayso_executor.http.transport import tls_context
from sayso_query_api.auth.users import Tokens

_CONNECT_SECONDS = 5
_WARNINGS_SHOWN = 10


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    text: str


def findings(config: Config) -> Iterator[Finding]:
    apis: dict[str, Api] = {}
    for name, settings in config.apis.items():
        try:
            apis[name] = load_api(name, settings)
        except ConfigError as error:
            yield Finding("problem", str(error))
        else:
            yield from _document(apis[name], settings)
        yield from _server(name, settings, apis.get(name))
        yield _credentials(name, settings, apis.get(name))
    yield _planner(config)
    yield _users(config)
    if len(apis) == len(config.apis):
        yield from _policy(config, [operation for api in apis.values() for operation in api.operations])
    yield from _webhooks(config)


def _document(api: Api, settings: ApiConfig) -> Iterator[Finding]:
    if count := len(api.operations):
        yield Finding("ok", f"{api.name}: {api.title}, {count} operation{'s' * (count != 1)}")
    else:
        yield Finding("problem", f"{api.name}: there is nothing to call. Check that spec names the right document.")
    yield from (Finding("warning", warning) for warning in api.warnings[:_WARNINGS_SHOWN])
    if (rest := len(api.warnings) - _WARNINGS_SHOWN) > 0:
        yield Finding("warning", f"{api.name}: {rest} more, which `sayso operations` lists")
    for route in sorted(settings.examples.keys() - {f"{item.method} {item.path}" for item in api.operations}):
        yield Finding("problem", f"apis.{api.name}.examples: {route} is not among those that `sayso operations` lists.")


def _server(name: str, settings: ApiConfig, api: Api | None) -> Iterator[Finding]:
    try:
        tls = tls_context(settings.ca_file)
    except ConfigError as error:
        yield Finding("problem", f"{name}: {error}")
        return
    if settings.base_url:
        trouble = _connect(settings.base_url, ssl.create_default_context() if tls is True else tls)
        yield Finding("problem" if trouble else "ok", f"{name}: {settings.base_url} {trouble or 'takes connections'}")
    elif api and (servers := sorted({operation.base_url for operation in api.operations} - {""})):
        where = ", ".join(servers[:3])
        yield Finding("warning", f"{name}: calls go to the document's {where}, not tried. Set base_url to choose.")
    elif api and api.operations:
        yield Finding("problem", f"{name}: there is no server to call. Set base_url.")


def _connect(url: str, tls: ssl.SSLContext) -> str:
    """What stands in the way of a connection, or nothing."""
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    try:
        with socket.create_connection(
            (parts.hostname, parts.port or (443 if secure else 80)), _CONNECT_SECONDS
        ) as plain:
            if secure:
                tls.wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return f"has a certificate that is not trusted ({error.verify_message}). For a private authority, set ca_file."
    except ssl.SSLError:
        return "did not complete a TLS handshake. Check the scheme and port of base_url."
    except (OSError, UnicodeError) as error:
        return f"cannot be reached ({getattr(error, 'strerror', None) or error}). Start it, or correct base_url."
    return ""


def _credentials(name: str, settings: ApiConfig, api: Api | None) -> Finding:
    variables = settings.credential_variables()
    if unset := [variable for variable in variables if not value_of(variable)]:
        return Finding(
            "problem", f"{name}: needs the environment variable {', '.join(unset)}. Set it for the executor."
        )
    try:
        Credentials(name, settings)
    except ConfigError as error:
        return Finding("problem", str(error))
    if settings.headers or settings.query or settings.bearer or settings.basic or settings.oauth2:
        return Finding("ok", f"{name}: has {', '.join(variables) or 'its credentials'} (not tried on the API)")
    if api and api.security_schemes:
        schemes = ", ".join(api.security_schemes)
        return Finding("warning", f"{name}: has no credentials, though the document describes a login ({schemes})")
    return Finding("ok", f"{name}: has no credentials")


def _planner(config: Config) -> Finding:
    try:
        expand(config.planner.key_setting + (config.planner.base_url or ""), f"planner: {config.planner.model}")
    except ConfigError as error:
        return Finding("problem", str(error))
    return Finding("ok", f"planner: {config.planner.model}")


def _users(config: Config) -> Finding:
    try:
        Tokens(config.users)
    except ConfigError as error:
        return Finding("problem", str(error))
    if config.single_user:
        return Finding("ok", "users: one local user, on this machine only")
    if _approvers(config) == 0:
        return Finding("warning", 'users: nobody has the role "approve", so only plans that a rule approves can run')
    issuer = [f"those of {config.oidc.issuer}"] if config.oidc else []
    return Finding("ok", f"users: {', '.join([*config.users, *issuer])}")


def _approvers(config: Config) -> float:
    if config.oidc:
        return float("inf")
    return 1 if config.single_user else sum("approve" in user.roles for user in config.users.values())


def _policy(config: Config, operations: list[Operation]) -> Iterator[Finding]:
    calls = [_any_call(operation) for operation in operations]
    for number, rule in enumerate(config.policy, 1):
        place = f'policy[{number}] "{rule.match}"'
        # A rule that approves matches only known values. As one that asks, it matches whatever it could.
        asking = Rule(match=rule.match, api=rule.api)
        count = sum(rules.applies(asking, call) for call in calls)
        approvers = _approvers(config) - (config.single_user and not rule.self_approval)
        if not count:
            yield Finding("warning", f"{place}: matches no operation. Compare it with `sayso operations`.")
        elif not rule.deny and rule.approvals > approvers:
            yield Finding("problem", f"{place}: needs more approvers than there are. Add users with that role.")
        else:
            yield Finding("ok", f"{place}: can match {count} operation{'s' * (count != 1)}")


def _any_call(operation: Operation) -> Call:
    """A call of the operation, with no value in its path known."""
    return Call(
        api=operation.api,
        method=operation.method,
        path=operation.path,
        path_params={item.name: Reference(1, "").as_json() for item in operation.parameters if item.location == "path"},
        base_url=operation.base_url,
        target=operation.path,
        write=operation.write,
    )


def _webhooks(config: Config) -> Iterator[Finding]:
    for number, settings in enumerate(config.webhooks, 1):
        try:
            name = Receiver(number, settings).name
        except ConfigError as error:
            yield Finding("problem", str(error))
            continue
        if settings.format == "json" and not settings.secret:
            yield Finding("warning", f"{name}: is not signed. Set its secret.")
        else:
            yield Finding("ok", f"{name}: is set (not tried)")
    if config.webhooks and not config.http.public_url:
        yield Finding("warning", "webhooks: their links lead to http://127.0.0.1:8000. Set public_url under [http].")
