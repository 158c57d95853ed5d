"""Which lines belong to one answer."""

import pytest

from sayso_cli.client.answers import gather

ANSWERS = {
    "Enter": ([""], "accept"),
    "a word": (["cancel"], "cancel"),
    "steps up to a blank line": (["Modify:", "drop 2", "1: GET /a", " "], "Modify:\ndrop 2\n1: GET /a"),
    "a step on the same line": (["custom GET /a"], "custom GET /a"),
    "one line": (['json {"a": 1}'], 'json\n{"a": 1}'),
    "blank lines inside": (["json", "", "{", "", '"a": {}', "}"], 'json\n{\n\n"a": {}\n}'),
    "braces in strings": (["json", '{"a": "}\\"}",', '"b": "{"}'], 'json\n{"a": "}\\"}",\n"b": "{"}'),
    "a fence": (["json", "```json", "{}", "```"], "json\n```json\n{}\n```"),
    "without the word": (["{", "}"], "{\n}"),
    "a fault in the middle": (["json", "{", "a: 1,", "}"], "json\n{\na: 1,\n}"),
    "a hopeless first line": (["json", "{oops"], "json\n{oops"),
    "no object": (["json", "oops"], "json\noops"),
    "never closed": (["json", '{"a":', "", ""], 'json\n{"a":'),
}


@pytest.mark.parametrize(("lines", "message"), ANSWERS.values(), ids=ANSWERS)
def test_an_answer_takes_its_own_lines_and_no_more(lines, message):
    more = iter([*lines[1:], "the next message"])
    assert gather(lines[0], more) == message
    assert list(more) == ["the next message"]


def test_the_end_of_the_input_ends_an_answer():
    assert gather("json", iter(["{"])) == "json\n{"
    assert gather("custom", iter(["GET /a"])) == "custom\nGET /a"
