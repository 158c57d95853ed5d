"""The web inbox's files. They hold no data, so they need no login."""

from pathlib import Path

from fastapi import Response

from sayso_query_api.refusals import not_found
from sayso_query_api.routes.base import new_router

router = new_router("")

_FOLDER = Path(__file__).parent.parent / "inbox"
# Not the system's table of types, which on some machines calls a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
_FILES = {file.relative_to(_FOLDER).as_posix(): file for file in _FOLDER.rglob("*") if file.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def inbox() -> Response:
    return await inbox_file("index.html")


@router.api_route("/inbox/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
async def inbox_file(name: str) -> Response:
    if (file := _FILES.get(name)) is None:
        raise not_found("File")
    return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])
