import json

import pytest

from sayso.contracts.planning import Draft
from sayso.errors import SaysoError
from sayso_planner.evaluation import Case, read_cases, summarise, try_case
from tests.harness.data import shared_file
from tests.planner.shop import MUGS, SEARCH, create, delete, shop

CATALOG = shop()[1]
REMOVAL = {"api": "shop", "method": "DELETE", "path": "/products/{id}"}
LOOK_FIRST = Draft(kind="plan", phase="resolution", steps=[SEARCH], next=[REMOVAL])
QUESTION = Draft(kind="question", reply="Which?")


class Scripted:
    def __init__(self, *drafts):
        self.drafts = iter(drafts)
        self.lookups = []

    async def plan(self, ask, lookups):
        self.lookups = list(lookups)
        return next(self.drafts)


def doing(*steps):
    return Draft(kind="plan", steps=steps)


async def score(planner, **case):
    return await try_case(Case(request="Do it", **case), planner, CATALOG, 2)


@pytest.mark.parametrize(
    ("draft", "expected", "reason"),
    [
        (LOOK_FIRST, ["GET /products", " delete /products/{id} "], ""),
        (LOOK_FIRST, ["DELETE /products/7"], ""),
        (LOOK_FIRST, ["DELETE /products/{id}", "GET /products"], "lacks GET /products"),
        (LOOK_FIRST, ["GET /products?q=Red"], "lacks GET /products"),
        (doing(delete(7)), ["DELETE /products/7"], ""),
        (doing(delete(8)), ["DELETE /products/7"], "a wrong write"),
        (doing(delete(7), create()), ["DELETE /products/7"], "a wrong write"),
        (doing(create(name="Mug", stock=1)), [create(name="Mug")], ""),
        (doing(create(name="Cup")), [create(name="Mug")], "a wrong write"),
        (doing(*[SEARCH] * 3), ["GET /products"], ""),
        (doing(*[SEARCH] * 4), ["GET /products"], "3 extra calls"),
        (doing(SEARCH), ["GET /nothing"], "the documents have no GET /nothing"),
        (QUESTION, ["GET /products"], "no plan"),
    ],
)
async def test_judges_a_route(draft, expected, reason):
    outcome = await score(Scripted(draft), expected=expected)
    assert (outcome.correct, outcome.reason) == (not reason, reason)


async def test_a_request_that_needs_no_write():
    drafts = [QUESTION, LOOK_FIRST, doing(delete(7)), Draft(kind="error")]
    summary = summarise([await score(Scripted(draft), no_write=True) for draft in drafts])
    assert (summary.correct, summary.wrong_write_rate, summary.unplanned, summary.errors) == (2, 0.25, 1, 1)
    assert [miss.reason for miss in summary.misses] == ["a wrong write", "the planner failed"]


async def test_canned_replies_carry_the_task_to_its_write():
    planner = Scripted(LOOK_FIRST, doing(delete(8)))
    replies = {"GET /products?q=Plate": [], "GET /products?q=Blue mug": MUGS}
    outcome = await score(planner, expected=["DELETE /products/7"], replies=replies)
    assert [lookup.reply for lookup in planner.lookups] == [MUGS]
    assert outcome.wrong_writes == ['DELETE /products/{id} {"id": 8}']


def test_reads_json_and_json_lines(tmp_path):
    cases = [{"request": "a", "no_write": True, "note": "mine"}, {"query": "b", "solution": ["GET /b"]}]
    for text in (json.dumps(cases, indent=1), "\ufeff" + "\r\n\r\n".join(map(json.dumps, cases))):
        (tmp_path / "cases").write_text(text)
        assert [case.request for case in read_cases(tmp_path / "cases")] == ["a", "b"]


@pytest.mark.parametrize("name", ["restbench/tmdb.json", "restbench/spotify.json", "cases/gitea/tasks.json"])
def test_reads_the_public_sets(name):
    assert len(read_cases(shared_file(name))) == len(json.loads(shared_file(name).read_text()))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "holds no cases"),
        ('{"request": "a", "no_write": true}\n{oops}', "line 2"),
        ('[{"request": "a", "expects": []}]', "case 1: give the `expected` calls"),
        ('[{"request": "a", "expected": ["products"]}]', "case 1, expected.0: write a method and a path"),
        ('[{"request": "a", "no_write": true, "replies": {"x": 1}}]', "'x' of `replies`"),
        ("[7]", "case 1"),
    ],
)
def test_a_bad_file_names_the_place(tmp_path, text, fault):
    (tmp_path / "cases").write_text(text)
    with pytest.raises(SaysoError, match=fault):
        read_cases(tmp_path / "cases")
