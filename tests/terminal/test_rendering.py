"""Foreign text stays text in the terminal, and nothing is cut."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from sayso.render import text
from sayso_cli.client.markdown import render

AWKWARD = st.lists(
    st.sampled_from([*"\\`*_[]()<>|~#-+=!&;:1. a\n", "\x1b[2J", "\u202e", "&#27;", "[red]", "http://a.test", ":x:"])
).map("".join)


def shown(markdown, width=10_000):
    console = Console(width=width, force_terminal=True, color_system="standard")
    with console.capture() as capture:
        console.print(rendered := render(markdown, console), soft_wrap=True)
    assert "\x1b]" not in capture.get() and "\x1b" not in rendered.plain
    return rendered.plain


@given(AWKWARD)
def test_escaped_text_reads_as_it_was_written(words):
    expected = f"Goal: {text.visible(' '.join(words.split()))}"
    assert shown(f"**Goal:** {text.inline(words)}") == expected.strip()


@given(AWKWARD)
def test_every_line_of_a_block_is_marked_as_quoted(words):
    assert all(line.startswith("│") for line in shown(text.block(words), 40).split("\n"))


@pytest.mark.parametrize(
    "markdown", ["<!-- hidden -->", "[text](http://a.test)", "![](http://a.test)", "[x]: http://a.test", "&#27;[2J"]
)
def test_markup_that_was_not_escaped_is_still_shown(markdown):
    assert shown(markdown) == markdown


@pytest.mark.parametrize("width", [24, 60])
@pytest.mark.parametrize("template", ["- `{}`", "```\n{}\n```", "| a | b | c |\n| --- | --- | --- |\n| 1 | {} | 2 |"])
def test_a_long_value_is_folded_and_never_cut(template, width):
    output = shown(template.format("x" * 500), width)
    assert output.count("x") == 500
    assert max(map(len, output.split("\n"))) <= width


def test_wrapped_text_cannot_reach_the_margin_where_steps_begin():
    first, *rest = shown("1. " + "a" * 35 + " 2. Another step", 40).split("\n")
    assert first.startswith("1. ") and rest == ["   2. Another step"]
