"""Sayso's Markdown as Slack's rich text, whose text is never parsed: it cannot mention anyone or pose as a link."""

from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Json = dict[str, Any]

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink"])
_STYLES = {"strong": "bold", "em": "italic", "code_inline": "code"}
_SECTION = "rich_text_section"
_INDENT = "    "


def rich_text(markdown: str) -> Json:
    """One block. Its lines share a section as far as they can, since the JSON counts towards Slack's limit."""
    parts: list[Json] = []
    for part in _parts(SyntaxTreeNode(_PARSER.parse(markdown)), ""):
        if parts and parts[-1]["type"] == part["type"] == _SECTION:
            parts[-1]["elements"] += [_text("\n"), *part["elements"]]
        else:
            parts.append(part)
    return {"type": "rich_text", "elements": [part | {"elements": _joined(part["elements"])} for part in parts]}


def _parts(parent: SyntaxTreeNode, indent: str, marker: str = "") -> Iterator[Json]:
    """`marker` stands before the first line."""
    for node in parent.children:
        if node.type in ("fence", "code_block"):
            yield {"type": "rich_text_preformatted", "elements": [_text(node.content.removesuffix("\n") or " ")]}
        elif node.type in ("bullet_list", "ordered_list"):
            for item in node.children:
                own = f"{item.info}. " if item.info else "• "
                yield from _parts(item, indent + _INDENT * (parent.type == "list_item"), own)
        elif node.type == "tr":
            cells = [[_text("  |  "), *_spans(cell, ("bold",) * (cell.type == "th"))] for cell in node.children]
            yield {"type": _SECTION, "elements": [span for cell in cells for span in cell][1:]}
        elif node.type == "inline":
            yield {"type": _SECTION, "elements": [_text(indent + marker), *_spans(node, ())]}
        else:
            yield from _parts(node, indent, marker)
        marker = ""


def _spans(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Json]:
    styles += (_STYLES[node.type],) if node.type in _STYLES else ()
    if node.type in ("softbreak", "hardbreak"):
        yield _text("\n")
    elif not node.children:
        yield _text(node.content, styles)
    for child in node.children:
        yield from _spans(child, styles)


def _joined(spans: list[Json]) -> list[Json]:
    """Slack refuses an empty text."""
    joined: list[Json] = []
    for span in (span for span in spans if span["text"]):
        if joined and joined[-1].get("style") == span.get("style"):
            joined[-1]["text"] += span["text"]
        else:
            joined.append(span)
    return joined


def _text(text: str, styles: tuple[str, ...] = ()) -> Json:
    return {"type": "text", "text": text} | ({"style": dict.fromkeys(styles, True)} if styles else {})
