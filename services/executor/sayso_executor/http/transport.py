"""One request and its response, on a pool of connections: no retry, no redirect, no cookies, and bounded."""

import asyncio
import contextlib
import math
import re
import ssl
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Literal

import aiohttp
from yarl import URL

from sayso.errors import ConfigError
from sayso.model.replies import Attempt
from sayso.openapi.model import WireRequest
from sayso_executor.http.urls import origin

# Servers drop idle connections after as little as two seconds. A write sent at that moment would have no known outcome.
_IDLE_SECONDS = 1.0
_GRACE_SECONDS = 0.5
# Some APIs send a Link or Content-Security-Policy header longer than aiohttp's 8 KB.
_HEADER_BYTES = 64 * 1024
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)

# OpenSSL's codes for a certificate that is not yet valid, has expired, or is for another name or address.
_OUT_OF_DATE, _WRONG_HOST = (9, 10), (62, 64)

Cut = Literal["size", "time", "connection"]


class NoResponse(Exception):
    """Ends a call early, with what came of it."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt.error)
        self.attempt = attempt


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: Mapping[str, str]
    links: dict[str, str]
    charset: str | None
    data: bytes
    # Why `data` is only the start of the body.
    cut: Cut | None


def tls_context(ca_file: str | None) -> ssl.SSLContext | Literal[True]:
    """Trusts the system's authorities, and those in the file too."""
    if ca_file is None:
        return True
    context = ssl.create_default_context()
    # From Python 3.13 the default is strict, and refuses an authority made by a plain `openssl req -x509`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        context.load_verify_locations(ca_file)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConfigError(f"Cannot use the ca_file {ca_file}: {cause}.") from None
    return context


class Transport:
    def __init__(self, ca_file: str | None, timeout_seconds: float) -> None:
        """`timeout_seconds` is for the words of an error. Each request has its own deadline."""
        self._ca_file = ca_file
        self._timeout_seconds = timeout_seconds
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls_context(ca_file), limit=0, keepalive_timeout=_IDLE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "sayso"},
            skip_auto_headers=["Content-Type"],
            middlewares=[_only_once],
            max_field_size=_HEADER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    async def exchange(self, request: WireRequest, deadline: float, most: int) -> Response:
        """Reads at most `most` bytes, until `deadline` on the event loop's clock. Raises NoResponse."""
        seconds = deadline - asyncio.get_running_loop().time()
        if seconds <= 0:
            raise NoResponse(Attempt(verdict="refused", error="The time allowed for the call ran out.", transient=True))
        # Connecting gives up first, so that "never sent" is not mistaken for "no reply".
        timeout = aiohttp.ClientTimeout(connect=seconds / 2, ceil_threshold=math.inf)
        try:
            async with _until(deadline):
                response = await self._session.request(
                    request.method,
                    URL(request.url, encoded=True),
                    headers=request.headers,
                    data=request.body,
                    allow_redirects=False,
                    timeout=timeout,
                )
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoResponse(_explained(error, origin(request.url), self._ca_file, self._timeout_seconds)) from None
        async with response:
            data, cut = await _read(response, deadline, most)
        return Response(request.url, response.status, response.headers, _links(response), _charset(response), data, cut)


@contextlib.asynccontextmanager
async def _until(deadline: float) -> AsyncIterator[None]:
    """A timeout that, in a process that was paused, leaves a moment to read the reply that came meanwhile."""
    loop = asyncio.get_running_loop()
    async with asyncio.timeout(None) as timeout:

        def expire() -> None:
            now = loop.time()
            timeout.reschedule(now + _GRACE_SECONDS if now > deadline + _GRACE_SECONDS else now)

        timer = loop.call_at(deadline, expire)
        try:
            yield
        finally:
            timer.cancel()


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp resends a GET, PUT or DELETE whose connection dropped. It does so on these errors only, so hide them."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


async def _read(response: aiohttp.ClientResponse, deadline: float, most: int) -> tuple[bytes, Cut | None]:
    data = bytearray()
    try:
        # A small reply usually comes whole with its headers.
        async with contextlib.nullcontext() if response.content.is_eof() else _until(deadline):
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > most:
                    return bytes(data), "size"
    except TimeoutError:
        return bytes(data), "time"
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        return bytes(data), "connection"
    return bytes(data), None


def _charset(response: aiohttp.ClientResponse) -> str | None:
    """None unless the reply names a text encoding that Python has."""
    try:
        b"a".decode(response.charset or "ascii", "replace")
    except (LookupError, ValueError):
        return None
    return response.charset


def _links(response: aiohttp.ClientResponse) -> dict[str, str]:
    """Each relation's target as written. aiohttp's own parser would escape it afresh."""
    header = ",".join(response.headers.getall("Link", ()))
    return {
        relation: target.strip()
        for target, parameters in _LINK.findall(header)
        for quoted, bare in _RELATION.findall(parameters)[:1]
        for relation in (quoted or bare).lower().split()
    }


def _explained(error: Exception, server: str, ca_file: str | None, timeout_seconds: float) -> Attempt:
    """In our own words, since aiohttp's messages quote the URL and so any key in its query."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "")
            advice = _certificate_advice(getattr(error.certificate_error, "verify_code", 0), ca_file)
            text = f"The certificate of {server} is not trusted: {cause.rstrip('.')}. {advice}"
            return Attempt(verdict="refused", error=text)
        case aiohttp.ClientSSLError():
            return Attempt(
                verdict="refused", error=f"{server} did not complete a TLS handshake. Check its scheme and port."
            )
        case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
            return Attempt(verdict="refused", error="The API has no usable address. Set its base_url.")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            advice = "its name" if isinstance(error, aiohttp.ClientConnectorDNSError) else "that it is running"
            text = f"Could not connect to {server}, so nothing was sent. Check {advice}."
            return Attempt(verdict="refused", error=text, transient=True)
        case TimeoutError():
            text = f"The request timed out: {server} did not reply within {timeout_seconds:g} seconds."
        case aiohttp.ClientResponseError():
            text = f"The reply from {server} was not valid HTTP."
        case _:
            text = f"The connection to {server} closed before a reply came."
    return Attempt(verdict="unanswered", error=text, transient=True)


def _certificate_advice(code: int, ca_file: str | None) -> str:
    if code in _OUT_OF_DATE:
        return "Renew it, or correct this machine's clock."
    if code in _WRONG_HOST:
        return "Use a name in base_url that the certificate lists."
    if ca_file:
        return "Check that ca_file holds the authority that signed it, and any between the two."
    return "For a private authority, set ca_file."
