"""Phrases, and the conditions of success criteria."""

import pytest

from sayso.model.replies import Reply
from sayso.model.steps import Criterion
from sayso.routines.criteria import first_unmet
from sayso.routines.inputs import Inputs
from sayso.routines.phrases import Phrase

INPUTS = Inputs(
    {
        "properties": {
            "name": {"type": "string"},
            "team": {"type": "string"},
            "count": {"type": "integer", "minimum": 1},
            "state": {"enum": ["open", "held"]},
            "ids": {"type": "array", "items": {"type": "integer"}},
        }
    },
    {},
)
RESTOCK = "restock {name} with {count}"


@pytest.mark.parametrize(
    ("phrase", "words", "values", "lacking"),
    [
        (RESTOCK, "restock Blue mug with 12", {"name": "Blue mug", "count": 12}, []),
        (RESTOCK, "Please  RESTOCK\xa0Blue mug with 1,200.", {"name": "Blue mug", "count": 1200}, []),
        (RESTOCK, "can you restock pot with lid with 3, please?", {"name": "pot with lid", "count": 3}, []),
        (RESTOCK, "restock 007 with 3", {"name": "007", "count": 3}, []),
        (RESTOCK, "restock Blue mug", {"name": "Blue mug"}, ["count"]),
        (RESTOCK, "restock “pot with 2”", {"name": "pot with 2"}, ["count"]),
        (RESTOCK, "restock Blue mug with lots", {"name": "Blue mug"}, ["count"]),
        (RESTOCK, "restock Blue mug with", {"name": "Blue mug"}, ["count"]),
        (RESTOCK, "restock", {}, ["name", "count"]),
        (
            "move {name} to {team}",
            'move "Go to market" to Ada\'s team',
            {"name": "Go to market", "team": "Ada's team"},
            [],
        ),
        ("star {team}/{name}", "star ada/web site", {"team": "ada", "name": "web site"}, []),
        ("mark {ids} as {state} now", "mark #1, 2 and 3 as Held now", {"ids": [1, 2, 3], "state": "held"}, []),
        ("{name} is sold out", "Blue mug is sold out", {"name": "Blue mug"}, []),
        ("close the day", "Close the day!", {}, []),
    ],
)
def test_a_phrase_gives_its_inputs(phrase, words, values, lacking):
    match = Phrase(phrase, INPUTS).match(words)
    assert (match.values, list(match.lacking)) == (values, lacking)


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        (RESTOCK, "don't restock Blue mug with 12"),
        (RESTOCK, "restocking Blue mug with 12"),
        (RESTOCK, "restock Blue mug with 12 and delete order 7"),
        ("delete order {count}", "delete order Kettle"),
        ("delete {name} and refund {count}", "delete order 7"),
        ("{name} is sold out", "Blue mug"),
        ("close the day", "close the day after tomorrow"),
    ],
)
def test_another_request_is_left_to_the_planner(phrase, words):
    assert Phrase(phrase, INPUTS).match(words) is None


BODY = {"state": "Open", "id": "7", "total": 19.9, "paid": False, "items": [{"sku": "it's"}], "none": None}
REPLY = Reply(status=201, kind="json", body=BODY, content_type="application/json", headers={"Location": "/orders/7"})


@pytest.mark.parametrize(
    ("condition", "met"),
    [
        ("$statusCode == 201", True),
        ("$statusCode>=200&&$statusCode<201", False),
        ("$statusCode == 1 && true || $statusCode == 201", True),
        ("$statusCode == 1 && (true || $statusCode == 201)", False),
        ("$response.body#/state == 'open'", True),
        ("$response.body#/id == 7 && $response.body#/total == 19.90", True),
        ("$response.body.items[0].sku == 'it''s'", True),
        ("!$response.body#/paid && $response.body#/paid == false", True),
        ("$response.body#/paid == 0", False),
        ("$response.body#/missing != null", False),
        ("$response.body#/missing < 1", False),
        ("$response.body#/none == null && $response.header.location != null", True),
        ("$unreadable ==", False),
    ],
)
def test_a_simple_condition(condition, met):
    assert (first_unmet([Criterion(condition=condition)], REPLY) is None) == met


@pytest.mark.parametrize(
    ("type", "context", "condition", "met"),
    [
        ("regex", "$statusCode", "^2..$", True),
        ("regex", "$response.header.Location", "^/users/", False),
        ("regex", "$response.body#/missing", ".*", False),
        ("jsonpath", "$response.body", "$.items[?@.sku]", True),
        ("jsonpath", "$response.body#/items", "$[?@.sku == 'other']", False),
        ("jsonpath", "$response.body#/state", "$.a", False),
    ],
)
def test_a_query(type, context, condition, met):
    assert (first_unmet([Criterion(type=type, context=context, condition=condition)], REPLY) is None) == met
