"""Gets a document's bytes from a file or a URL, within bounds of size and time."""

import functools
import http.client
import ssl
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso.openapi.tolerant import DocumentError

DOCUMENT_BYTES = 128 * 1024 * 1024
FETCH_SECONDS = 30.0
LOGIN_ADVICE = "if it needs a login, save a copy with `sayso init URL --header 'Name: value'`"
_TOO_LARGE = f"it is larger than {DOCUMENT_BYTES // 2**20} MiB; cut it down to the operations that you need"


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def shown(location: str) -> str:
    """The location without the parts of a URL that may hold a secret."""
    if "://" not in location:
        return location
    scheme, _, rest = location.partition("://")
    return f"{scheme}://{rest.partition('?')[0].rpartition('@')[2]}"


def read_file(location: str) -> bytes:
    path = Path(location)
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise DocumentError("it is not an ordinary file")
        if size > DOCUMENT_BYTES:
            raise DocumentError(_TOO_LARGE)
        return path.read_bytes()
    except FileNotFoundError:
        raise DocumentError("there is no such file") from None
    except (OSError, ValueError) as error:
        raise DocumentError(getattr(error, "strerror", None) or "it is not a file's name") from None


class _Redirects(urllib.request.HTTPRedirectHandler):
    def __init__(self, anywhere: bool) -> None:
        self._anywhere = anywhere

    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        # Left open, the redirect's own body would be read without a bound.
        fp.close()
        if not is_url(newurl) or not (self._anywhere or origin(newurl) == origin(req.full_url)):
            raise DocumentError(f"it redirects to {shown(newurl)}, which is another origin")
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def download(url: str, ca_file: str | None, redirect_anywhere: bool, login: Mapping[str, str]) -> tuple[bytes, str]:
    """The content, and the URL that it came from after redirects. The `login` headers go to no other origin."""
    try:
        if "@" in urlsplit(url).netloc:
            raise DocumentError("its URL holds a user name, which every service would see; save it to a file instead")
        secure = urllib.request.HTTPSHandler(context=_trust(ca_file))
        opener = urllib.request.build_opener(secure, _Redirects(redirect_anywhere and not login))
        headers = {"Accept": "application/json, application/yaml, */*;q=0.5", "User-Agent": "sayso", **login}
        with opener.open(urllib.request.Request(url, headers=headers), timeout=FETCH_SECONDS) as reply:
            return _content(reply), reply.url
    except urllib.error.HTTPError as error:
        error.close()
        advice = "; check the value of --header" if login else f"; {LOGIN_ADVICE}"
        raise DocumentError(f"the server answered {error.code}{advice if error.code in (401, 403) else ''}") from None
    except (ValueError, http.client.InvalidURL):
        raise DocumentError("it is not a valid URL") from None
    except (OSError, http.client.HTTPException, zlib.error) as error:
        reason = getattr(error, "reason", error)
        advice = "; for a private CA, set ca_file" if isinstance(reason, ssl.SSLCertVerificationError) else ""
        raise DocumentError(f"{reason}{advice}") from None


@functools.cache
def _trust(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError:
            raise DocumentError(f"ca_file {ca_file} is not a readable PEM file of certificates") from None
    return context


def _content(reply: Any) -> bytes:
    deadline = time.monotonic() + FETCH_SECONDS
    content = bytearray()
    while chunk := reply.read1(1 << 20):
        content += chunk
        if len(content) > DOCUMENT_BYTES:
            raise DocumentError(_TOO_LARGE)
        if time.monotonic() > deadline:
            raise DocumentError(f"it took more than {FETCH_SECONDS:g} seconds to download; save it to a file instead")
    if reply.length:
        raise DocumentError("the connection closed before all of it had arrived")
    if content.startswith(b"\x1f\x8b"):
        content = bytearray(zlib.decompressobj(wbits=31).decompress(content, DOCUMENT_BYTES + 1))
        if len(content) > DOCUMENT_BYTES:
            raise DocumentError(_TOO_LARGE)
    return bytes(content)
