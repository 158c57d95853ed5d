import pytest

from sayso.config import Config
from sayso.openapi import load_catalog
from sayso.openapi.search import OperationSearch
from tests.planner.builtin.garden import FOLDER


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("remove something from my baskets", ["DELETE /basket/{id}"]),
        ("which pésts are there", ["GET /plants/{plant_id}/pests"]),
        ("bestsellers", ["GET /plants/popular"]),
        ("greenfly", ["GET /plants/{plant_id}/pests"]),
        ("xylophone", []),
    ],
)
def test_the_best_operation_is_found_by_its_words_and_the_operators_hints(text, found):
    hints = {"synonyms": {"pest": ["greenfly"]}, "examples": {"GET /plants/popular": ["Show the bestsellers"]}}
    api = {"spec": "garden.yaml", "base_url": "http://127.0.0.1:9", **hints}
    config = Config.model_validate({"apis": {"garden": api}}, context={"folder": FOLDER})
    best = OperationSearch(config, load_catalog(config)).top(text, 1)
    assert [f"{operation.method} {operation.path}" for operation in best] == found
