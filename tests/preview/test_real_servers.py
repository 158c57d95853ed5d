"""The figures of docs/reference/previews.md. Run with `-s` to print them."""

import asyncio

import pytest

from tests.preview.measuring import SERVERS, measure

pytestmark = pytest.mark.full

LEAST = {
    "right before-state": 0.9,
    "no wrong before-state": 1,
    "no wrong name": 1,
    "conflict caught": 1,
    "unrelated not stale": 1,
    "not wrongly unconfirmed": 1,
    "undo restores": 0.85,
}


@pytest.mark.parametrize("name", SERVERS)
def test_previews_staleness_and_undo(name, tmp_path):
    with SERVERS[name](tmp_path) as server:
        score = asyncio.run(measure(server))
    figures = {each: score.of(each) for each in LEAST}
    print(name, figures, *score.misses, sep="\n")
    assert [each for each, (met, count) in figures.items() if not count or met < LEAST[each] * count] == []
