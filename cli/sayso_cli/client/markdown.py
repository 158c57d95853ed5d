"""Sayso's Markdown as terminal lines. Rich's own renderer cuts long cells and drops what looks like HTML."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sayso.render.text import visible

# No links, images, HTML or entities: whatever looks like one stays as it was written.
_PARSER = MarkdownIt("zero").enable(
    ["heading", "list", "fence", "hr", "table", "blockquote", "emphasis", "backticks", "escape", "newline"]
)
_CALL = re.compile(r"(GET|HEAD|POST|PUT|PATCH|DELETE) /")
_METHOD_STYLES = {"GET": "bold green", "HEAD": "bold green", "DELETE": "bold red"}
_EFFECT_STYLES = {
    "deletes": "bold reverse red",
    "writes": "bold yellow",
    "Delete": "bold red",
    "Warning:": "bold reverse yellow",
    "Not confirmed:": "bold reverse yellow",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_NARROWEST = 20


def render(markdown: str, console: Console) -> Text:
    tree = SyntaxTreeNode(_PARSER.parse(visible(markdown)))
    return Text("\n").join(_blocks(tree, console, console.width, spaced=True))


def table(headings: list[Text], rows: list[list[Text]]) -> Table:
    """A table that folds long cells instead of cutting them."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        drawn.add_column(heading, overflow="fold")
    for row in rows:
        drawn.add_row(*row)
    return drawn


def _blocks(parent: SyntaxTreeNode, console: Console, width: int, *, spaced: bool = False) -> Iterator[Text]:
    for index, node in enumerate(parent.children):
        if spaced and index:
            yield Text()
        yield from _block(node, console, max(width, _NARROWEST))


def _block(node: SyntaxTreeNode, console: Console, width: int) -> Iterator[Text]:
    match node.type:
        case "bullet_list" | "ordered_list":
            yield from _list(node, console, width)
        case "blockquote":
            yield from (Text("│ ") + line for line in _blocks(node, console, width - 2))
        case "fence":
            yield from _fence(node, console, width)
        case "table":
            yield from _table(node, console, width)
        case "hr":
            yield Text("─" * min(width, 40), "dim")
        case _:
            yield from _inline(node, "bold" if node.type == "heading" else "").wrap(console, width, overflow="fold")


def _fence(node: SyntaxTreeNode, console: Console, width: int) -> Iterator[Text]:
    styles = _DIFF_STYLES if node.info == "diff" else {}
    lines = (Text(line, styles.get(line[:1], "cyan")) for line in node.content.removesuffix("\n").split("\n"))
    # The bar marks every line as quoted, so that none can pass for a step.
    for line in Text("\n").join(lines).wrap(console, width - 2, overflow="fold"):
        yield Text.assemble(("│ ", "dim"), line)


def _list(node: SyntaxTreeNode, console: Console, width: int) -> Iterator[Text]:
    for index, item in enumerate(node.children):
        marker = f"{item.info}. " if node.type == "ordered_list" else "- "
        if index and len(item.children) > 1 and node.type == "ordered_list":
            yield Text()
        for line in _blocks(item, console, width - len(marker)):
            yield Text(marker) + line
            marker = " " * len(marker)


def _table(node: SyntaxTreeNode, console: Console, width: int) -> Iterator[Text]:
    headings, *rows = [[_inline(cell) for cell in row.children] for part in node.children for row in part.children]
    if width < len(headings) * 12:
        for row in rows:
            pairs = Text(", ").join(Text.assemble(name, ": ", cell) for name, cell in zip(headings, row, strict=True))
            yield from pairs.wrap(console, width, overflow="fold")
        return
    for line in console.render_lines(table(headings, rows), console.options.update(width=width), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        yield text


def _inline(node: SyntaxTreeNode, style: str = "") -> Text:
    match node.type:
        case "text" | "text_special":
            return Text(node.content)
        case "code_inline":
            call = _CALL.match(node.content)
            return Text(node.content, _METHOD_STYLES.get(call[1], "bold yellow") if call else "cyan")
        case "softbreak" | "hardbreak":
            return Text("\n")
    text = Text.assemble(*map(_inline, node.children), style=style)
    if node.type in ("strong", "em"):
        text.stylize(_EFFECT_STYLES.get(text.plain, "bold") if node.type == "strong" else "italic")
    return text
