"""What `sayso init` needs for a document behind a URL: the headers to fetch it with, and a place for its copy."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sayso.config.variables import expand
from sayso.decoding import decode
from sayso.errors import ConfigError
from sayso.openapi import Api
from sayso.openapi.load.fetching import is_url, origin
from sayso.openapi.load.parameters import TOKEN


def parse_headers(options: Sequence[str]) -> dict[str, str]:
    """Each `--header`, with any `${NAME}` still in it. An error never repeats one, since it holds a secret."""
    headers = {}
    for option in options:
        found = re.fullmatch(r"\s*([^:=\s]+)\s*[:=]\s*(\S.*?)\s*", option)
        if not found or not TOKEN.fullmatch(found[1]):
            raise ConfigError("Write --header as 'Name: value'. If the value is a variable, check that it is set.")
        headers[found[1]] = found[2]
    return headers


def expanded(headers: dict[str, str]) -> dict[str, str]:
    values = {name: expand(value, f"--header {name}") for name, value in headers.items()}
    for name, value in values.items():
        if not (value.isascii() and value.isprintable()):
            raise ConfigError(f"--header {name} holds a character that a header cannot carry. Type it again.")
    return values


def own_base_url(api: Api, location: str) -> str | None:
    """Where a document names no server but lists its own address as an operation, the rest of that address."""
    if api.servers or not is_url(location):
        return None
    address = location.partition("?")[0]
    own = [each.path for each in api.operations if each.method == "GET" and urlsplit(address).path.endswith(each.path)]
    return address.removesuffix(max(own, key=len)) if own else None


def copies(name: str, downloads: dict[str, bytes], folder: Path) -> dict[Path, bytes]:
    """Where to save each file, the main one first. Several keep their places, so that relative `$ref`s hold."""
    main, content = next(iter(downloads.items()))
    paths = {
        posixpath.normpath("/" + unquote(urlsplit(url).path).replace("\\", "/").lstrip("/")): data
        for url, data in downloads.items()
        if origin(url) == origin(main)
    }
    extension = "json" if decode(content).lstrip().startswith("{") else "yaml"
    if len(paths) == 1:
        return {folder / f"{name}.openapi.{extension}": content}
    root = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    return {folder / f"{name}.openapi" / posixpath.relpath(path, root): data for path, data in paths.items()}
