"""A browser's sign-in: its cookies, and the check that a request with them comes from the inbox itself."""

import secrets
from urllib.parse import quote, unquote

from starlette.requests import HTTPConnection
from starlette.responses import Response
from yarl import URL

from sayso.infra.store.sign_ins import Identity, SignIns
from sayso_query_api.auth.code_flow import CodeFlow
from sayso_query_api.auth.oidc import OidcUsers
from sayso_query_api.auth.users import User
from sayso_query_api.refusals import promptly

_SESSION = "session"


class BrowserSignIn:
    """The cookie is a random value that the store knows, so any replica honours it and signing out ends it."""

    def __init__(self, users: OidcUsers, public_url: str, sign_ins: SignIns) -> None:
        self.public_url = public_url.rstrip("/")
        self.flow = CodeFlow(users, f"{self.public_url}/auth/callback")
        self._users = users
        self._sign_ins = sign_ins
        address = URL(public_url)
        self._origin = str(address.origin())
        self._secure = address.scheme == "https"
        # The prefix keeps other hosts of the domain from setting a cookie. Cookies ignore ports, so the name has it.
        self._prefix = f"{'__Host-' * self._secure}sayso-{address.port}-"

    async def user_of(self, request: HTTPConnection) -> User | None:
        """None if it has no cookie, or one whose sign-in has ended."""
        if not (cookie := self.read(request, _SESSION)):
            return None
        async with promptly():
            identity = await self._sign_ins.get(cookie)
        return self._users.user_of(identity) if identity and identity.issuer == self._users.config.issuer else None

    def has_cookie(self, request: HTTPConnection) -> bool:
        return bool(self.read(request, _SESSION))

    def objection(self, request: HTTPConnection) -> str | None:
        """A browser adds the cookie to other pages' requests too, but says whose they are in `Origin`."""
        origin = request.headers.get("origin")
        if origin == self._origin or (origin is None and request.scope.get("method") in ("GET", "HEAD")):
            return None
        return f"Origin: a sign-in works only from the inbox at {self.public_url}. Open it there, or send a token."

    async def start(self, request: HTTPConnection, response: Response, identity: Identity) -> None:
        await self.end(request, response)
        cookie = secrets.token_urlsafe(32)
        async with promptly():
            await self._sign_ins.start(cookie, identity)
        self.write(response, _SESSION, cookie, self._users.config.session_seconds)

    async def end(self, request: HTTPConnection, response: Response) -> None:
        if cookie := self.read(request, _SESSION):
            async with promptly():
                await self._sign_ins.end(cookie)
            self.clear(response, _SESSION)

    def names(self, request: HTTPConnection) -> list[str]:
        """Of Sayso's cookies, oldest first."""
        return [name.removeprefix(self._prefix) for name in request.cookies if name.startswith(self._prefix)]

    def read(self, request: HTTPConnection, name: str) -> str:
        return unquote(request.cookies.get(self._prefix + name, ""))

    def write(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, since the way back from the issuer is a link from another site.
        response.set_cookie(
            self._prefix + name, quote(value, safe=""), seconds, secure=self._secure, httponly=True, samesite="lax"
        )

    def clear(self, response: Response, name: str) -> None:
        self.write(response, name, "", 0)
