"""The manual's links lead somewhere, and its settings are ones that Sayso takes."""

import re
import textwrap
import tomllib

import pytest

from sayso.config import Config
from tests.harness.data import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [
    pytest.param(textwrap.dedent(example), id=f"{page.stem}-{number}")
    for page in PAGES
    for number, example in enumerate(re.findall("```toml\n(.*?)```", page.read_text(), re.DOTALL), 1)
]


def prose(page):
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    targets = (each.partition("#") for each in re.findall(r"\]\((?!\w+:)(\S+?)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [(to, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {to for to, _ in links(PAGES[0])} == set()


@pytest.mark.parametrize("example", EXAMPLES)
def test_settings_are_accepted(example, tmp_path):
    """An example may leave out what every configuration has."""
    tables = tomllib.loads(example)
    apis = {name: {"spec": "openapi.yaml"} | table for name, table in tables.get("apis", {"gitea": {}}).items()}
    http = {"public_url": "https://sayso.example.com"}
    config = Config.model_validate({"http": http} | tables | {"apis": apis}, context={"folder": tmp_path})
    assert config.model_fields_set >= tables.keys()
