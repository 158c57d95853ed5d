"""The files of one API's document, and the `$ref`s within and between them."""

import os
from typing import Any
from urllib.parse import unquote, urljoin

from sayso.catalog import fetching
from sayso.catalog.parsing import DEPTH, TOO_DEEP, parse
from sayso.catalog.tolerant import DocumentError
from sayso.config.apis import ApiConfig
from sayso.steps import follow_pointer
from sayso.text import shorten

_HOPS = 100
_FILES = 50_000


def is_ref(node: Any) -> bool:
    return isinstance(node, dict) and isinstance(node.get("$ref"), str)


class Documents:
    """Reads each file once, when a `$ref` first names it."""

    def __init__(self, config: ApiConfig) -> None:
        self._config = config
        self._files: dict[str, Any] = {}
        self._homes: dict[int, str] = {}
        self._named: dict[str, Any] = {}
        self._targets: dict[tuple[str, str], Any] = {}
        self._bytes = 0
        self.flaws: list[str] = []
        self.root, self.location = self._read(config.spec, redirect_anywhere=True)

    def follow(self, node: Any) -> Any:
        """What the node stands for. A `$ref` that leads nowhere is noted in `flaws`, and gives None."""
        if not is_ref(node):
            return node
        try:
            return self._follow(node, [])
        except DocumentError as error:
            self.flaws.append(f"$ref {shorten(fetching.shown(node['$ref']), 200)} is ignored: {error}")
            return None

    def merged(self, node: Any) -> Any:
        """Like `follow`, with the fields that stand beside the `$ref` laid over its target."""
        target = self.follow(node)
        if is_ref(node) and len(node) > 1:
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return {**target, **beside} if isinstance(target, dict) else beside
        return target

    def _follow(self, node: Any, hops: list[Any]) -> Any:
        while is_ref(node):
            hops.append(node)
            if len(hops) > _HOPS:
                raise DocumentError("it leads only to other $refs")
            key = self._homes[id(node)], node["$ref"]
            if key not in self._targets:
                self._targets[key] = self._target(*key, hops)
            node = self._targets[key]
        return node

    def _target(self, home: str, ref: str, hops: list[Any]) -> Any:
        if ref in self._named:
            return self._named[ref]
        address, _, fragment = ref.partition("#")
        location = self._locate(home, address) if address else home
        node = self._named[address] if address in self._named else self._file(location)
        if fragment and not fragment.startswith("/") and f"{location}#{fragment}" in self._named:
            return self._named[f"{location}#{fragment}"]
        for token in fragment.removeprefix("/").split("/") if fragment else []:
            if is_ref(node) and token not in node:
                node = self._follow(node, hops)
            node = _child(node, token)
        return node

    def _locate(self, home: str, address: str) -> str:
        if not fetching.is_url(home) and not fetching.is_url(address):
            if "://" in address or address.startswith("//"):
                raise DocumentError("only relative paths and HTTP URLs are followed")
            folder = os.path.dirname(home)  # noqa: PTH120
            return os.path.normpath(os.path.join(folder, unquote(address).replace("\\", "/")))  # noqa: PTH118
        try:
            url = urljoin(home, address)
        except ValueError:
            raise DocumentError("it is not a valid URL") from None
        if not fetching.is_url(url):
            raise DocumentError("a document from a URL may refer only to HTTP URLs")
        return url

    def _file(self, location: str) -> Any:
        if location not in self._files:
            if fetching.is_url(location) and not self._may_fetch(location):
                raise DocumentError("it is remote; set remote_refs = true to fetch it")
            try:
                self._files[location], _ = self._read(location, self._config.remote_refs)
            except DocumentError as error:
                self._files[location] = DocumentError(f"{fetching.shown(location)}: {error}")
        if isinstance(found := self._files[location], DocumentError):
            raise DocumentError(str(found))
        return found

    def _may_fetch(self, url: str) -> bool:
        return self._config.remote_refs or fetching.origin(url) == fetching.origin(self.location)

    def _read(self, location: str, redirect_anywhere: bool) -> tuple[Any, str]:
        if len(self._files) >= _FILES or self._bytes > fetching.DOCUMENT_BYTES:
            raise DocumentError("the document has too many parts, or they are too large together")
        if fetching.is_url(location):
            content, location = fetching.download(location, self._config.ca_file, redirect_anywhere)
        else:
            content = fetching.read_file(location)
        self._bytes += len(content)
        document = parse(content, location.partition("?")[0])
        self._index(document, location)
        # Nodes are known by their id, so one that has been indexed must never be freed.
        return self._files.setdefault(location, document), location

    def _index(self, document: Any, location: str) -> None:
        """Note the file that each `$ref` is relative to, and the names that schemas give themselves."""
        level = [document] if isinstance(document, dict | list) else []
        for _ in range(DEPTH):
            below: dict[int, Any] = {}
            for node in level:
                if type(node) is dict:
                    if "$ref" in node:
                        self._homes[id(node)] = location
                    if type(node.get("$anchor")) is str:
                        self._named[f"{location}#{node['$anchor']}"] = node
                    if type(node.get("$id")) is str and ":" in node["$id"]:
                        self._named[node["$id"]] = node
                    node = node.values()
                below.update({id(child): child for child in node if type(child) in (dict, list)})
            if not (level := list(below.values())):
                return
        raise DocumentError(TOO_DEEP)


def _child(node: Any, token: str) -> Any:
    # Authors often leave a name's percent sign unescaped.
    for spelling in (unquote(token).replace("/", "~1"), token):
        try:
            return follow_pointer(node, f"/{spelling}")
        except LookupError:
            continue
    raise DocumentError("it names nothing in the document")
