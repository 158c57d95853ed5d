"""Turns what an OIDC issuer says of a person into a user, with roles and groups."""

from datetime import UTC, datetime
from typing import Any

from sayso.config.identity import OIDC_PREFIX, OidcConfig, UserConfig
from sayso.infra.store.sign_ins import Identity, SignIns
from sayso_query_api.auth.issuer import SKEW_SECONDS, Claims, Issuer, quoted
from sayso_query_api.auth.users import LoginError, User
from sayso_query_api.refusals import promptly

_NAME_CHARACTERS = 200
_NAMES_CACHED = 10_000
# The year 9999, past which there is no datetime.
_LATEST_SECONDS = 253e9


class OidcUsers:
    def __init__(self, config: OidcConfig, users: dict[str, UserConfig], sign_ins: SignIns) -> None:
        self.config = config
        self.issuer = Issuer(config)
        self._sign_ins = sign_ins
        self._linked = {user.oidc_id: (name, user) for name, user in users.items() if user.oidc_id}
        self._first_names: dict[str, str] = {}

    async def caller_of(self, token: bytes) -> User:
        """The user of a bearer token."""
        if not self.config.audiences:
            raise LoginError(
                "The token is not a configured user's, and the issuer's are taken only with oidc.audience."
            )
        claims = await self.issuer.claims_of(token)
        self._check_audience(claims)
        until = datetime.fromtimestamp(min(float(claims["exp"]) + SKEW_SECONDS, _LATEST_SECONDS), UTC)
        return self.user_of(await self.identity_of(claims, until))

    def user_of(self, identity: Identity) -> User:
        until = identity.until.timestamp()
        if linked := self._linked.get(identity.name):
            name, user = linked
            return User(name, user.roles, until, user.groups)
        roles = [role for role, values in self.config.roles.items() if set(values) & set(identity.role_values)]
        return User(OIDC_PREFIX + identity.name, roles, until, identity.groups)

    async def identity_of(self, claims: Claims, until: datetime) -> Identity:
        config = self.config
        name = claim(claims, config.user_claim)
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= _NAME_CHARACTERS:
            raise LoginError(
                f"The token has no usable `{config.user_claim}` claim. It has {names_in(claims)}. "
                "Check oidc.user_claim."
            )
        if config.user_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise LoginError("The issuer has not verified this email address. Verify it and sign in again.")
        subject = str(claims.get("sub") or name)
        held = claim(claims, config.roles_claim)
        return Identity(
            issuer=config.issuer,
            name=name if config.names_are_fixed else await self._first_name(subject, name),
            role_values=held.split() if isinstance(held, str) else _texts(held),
            groups=self._groups(claims),
            until=until,
        )

    def _check_audience(self, claims: Claims) -> None:
        name, wanted = self.config.audience_claim, self.config.audiences
        if set(_texts(claims.get(name))) & set(wanted):
            return
        if other := next((each for each in ("client_id", "azp") if claims.get(each) in wanted), None):
            advice = f'Have the issuer add that audience, or set oidc.audience_claim = "{other}", which has it.'
        else:
            advice = "Have the issuer add that audience to its access tokens, or correct oidc.audience."
        raise LoginError(
            f"The token's `{name}` is {quoted(claims.get(name))}, and oidc.audience is "
            f"{' or '.join(map(quoted, wanted))}. {advice}"
        )

    def _groups(self, claims: Claims) -> list[str]:
        if (name := self.config.groups_claim) is None:
            return []
        # Taken as no groups, they would escape a rule on the groups that they are in.
        if isinstance(elsewhere := claims.get("_claim_names"), dict) and name in elsewhere:
            raise LoginError(
                f"The issuer left `{name}` out of the token, since this person has too many. "
                "Have it send only the groups that are assigned to the application."
            )
        return _texts(claim(claims, name))

    async def _first_name(self, subject: str, name: str) -> str:
        """Otherwise a person who changed their name or address at the issuer would be a second approver."""
        person = f"{self.config.issuer} {self.config.user_claim} {subject}"
        if (first := self._first_names.get(person)) is None:
            async with promptly():
                first = await self._sign_ins.first_name(person, name)
            if len(self._first_names) >= _NAMES_CACHED:
                self._first_names.clear()
            self._first_names[person] = first
        return first


def claim(claims: Any, name: str) -> Any:
    """The claim of that very name, else the one at that dotted path."""
    if name in claims:
        return claims[name]
    for part in name.split("."):
        claims = claims.get(part) if isinstance(claims, dict) else None
    return claims


def names_in(claims: Claims) -> str:
    return ", ".join(sorted(claims))[:400]


def _texts(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
