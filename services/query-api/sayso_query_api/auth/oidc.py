"""JWTs from an OIDC issuer, checked against the keys that it publishes."""

import asyncio
import json
import math
import time
from typing import Any

import aiohttp
import jwt
import structlog

from sayso.config.identity import OidcConfig, check_key_source
from sayso.errors import UnavailableError
from sayso_query_api.auth.users import LoginError, User

log = structlog.get_logger()

# So that the issuer's `ada` is never the configured user `ada`.
_PREFIX = "oidc:"
# Public-key algorithms only: under HS256, a published key would serve as the secret.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_SKEW_SECONDS = 10
_FRESH_SECONDS = 300
_REFETCH_SECONDS = 5
_FETCH_SECONDS = 3
_DOCUMENT_BYTES = 1024 * 1024
_NAME_CHARACTERS = 200


class Issuer:
    def __init__(self, config: OidcConfig) -> None:
        self._config = config
        self._keys: list[dict[str, Any]] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def caller_of(self, token: bytes) -> User:
        try:
            header = jwt.get_unverified_header(token)
        except jwt.PyJWTError:
            raise LoginError("The token is neither a configured user's nor a JWT.") from None
        if (algorithm := header.get("alg")) not in _ALGORITHMS:
            raise LoginError(f"The token must be signed with one of {', '.join(_ALGORITHMS)}.")
        key = await self._key(header.get("kid"), algorithm)
        try:
            claims = jwt.decode(
                token,
                jwt.PyJWK(key, algorithm),
                [algorithm],
                options={"require": ["exp", "iss", "aud"]},
                audience=self._config.audience,
                issuer=self._config.issuer,
                leeway=_SKEW_SECONDS,
            )
        except jwt.InvalidTokenError as error:
            raise LoginError(f"The token is not accepted: {error}. Sign in again.") from None
        except (jwt.PyJWTError, TypeError, ValueError):
            raise LoginError("The token's algorithm does not fit the issuer's key.") from None
        return self._caller(claims)

    def _caller(self, claims: dict[str, Any]) -> User:
        name = _claim(claims, self._config.user_claim)
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= _NAME_CHARACTERS:
            raise LoginError(f"The token has no usable `{self._config.user_claim}` claim. Check oidc.user_claim.")
        if self._config.user_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise LoginError("The issuer has not verified this email address. Verify it and sign in again.")
        held = _claim(claims, self._config.roles_claim)
        held = held.split() if isinstance(held, str) else held if isinstance(held, list) else []
        roles = [role for role, values in self._config.roles.items() if any(value in held for value in values)]
        return User(_PREFIX + name, roles, float(claims["exp"]) + _SKEW_SECONDS)

    async def _key(self, key_id: str | None, algorithm: str) -> dict[str, Any]:
        now, key = time.monotonic(), self._known(key_id, algorithm)
        # Anybody can name an unknown key, so that must not become a flood of requests to the issuer.
        if (key is None or now - self._fetched_at > _FRESH_SECONDS) and now - self._tried_at > _REFETCH_SECONDS:
            self._tried_at, self._fetching = now, asyncio.create_task(self._refresh())
        if key is None and self._fetching:
            await asyncio.shield(self._fetching)
            key = self._known(key_id, algorithm)
        if key is not None:
            return key
        if self._fetched_at < self._tried_at:
            raise UnavailableError("The OIDC issuer's keys cannot be fetched; the query API's log says why.")
        raise LoginError("The token is signed with a key that the issuer does not publish. Sign in again.")

    def _known(self, key_id: str | None, algorithm: str) -> dict[str, Any] | None:
        fitting = (key for key in self._keys if key.get("alg", algorithm) == algorithm)
        return next((key for key in fitting if key_id in (None, key.get("kid"))), None)

    async def _refresh(self) -> None:
        """If the issuer is down, the keys in hand stay in use."""
        try:
            async with asyncio.timeout(_FETCH_SECONDS), aiohttp.ClientSession(trust_env=True) as http:
                published = await _fetch(http, self._config.jwks_url or await self._discover(http))
            self._keys = [key for key in published["keys"] if key.get("use", "sig") == "sig"]
            self._fetched_at = time.monotonic()
        except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
            log.warning("cannot fetch the issuer's keys; check [oidc]", cause=f"{type(error).__name__}: {error}")

    async def _discover(self, http: aiohttp.ClientSession) -> str:
        metadata = await _fetch(http, f"{self._config.issuer.rstrip('/')}/.well-known/openid-configuration")
        if metadata["issuer"] != self._config.issuer:
            raise ValueError(f"the issuer calls itself {metadata['issuer']}; write exactly that as oidc.issuer")
        return check_key_source(metadata["jwks_uri"])


async def _fetch(http: aiohttp.ClientSession, url: str) -> Any:
    async with http.get(url, allow_redirects=False) as reply:
        if reply.status != 200:
            raise ValueError(f"{url} answered {reply.status}")
        body = b""
        async for chunk in reply.content.iter_any():
            if len(body := body + chunk) > _DOCUMENT_BYTES:
                raise ValueError(f"{url} is too large")
    return json.loads(body)


def _claim(claims: Any, name: str) -> Any:
    """The claim of that very name, else the one at that dotted path."""
    if name in claims:
        return claims[name]
    for part in name.split("."):
        claims = claims.get(part) if isinstance(claims, dict) else None
    return claims
