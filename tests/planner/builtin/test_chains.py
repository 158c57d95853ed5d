"""Requests that take several lookups, on the two documents of RestBench."""

import re
import time
from functools import cache

import pytest

from benchmarks import planning
from sayso.contracts.planning import Ask
from sayso_planner.interface import Lookup
from tests.harness.data import shared_file


@cache
def planner_for(name):
    return planning.planner_for(shared_file(planning.DOCUMENTS[name]))[0]


async def route(name, request):
    """The calls proposed and announced, without their placeholders or the word GET."""
    draft = await planner_for(name).plan(Ask(message=request), [])
    calls = [f"{call.method} {call.path}" for call in (*draft.steps, *draft.next)]
    return re.sub(r"GET |/\{\w+\}", "", ", ".join(calls))


@pytest.mark.parametrize(
    ("request_", "calls"),
    [
        ("What is the genre of the TV show 30 Rock?", "/search/tv, /tv"),
        ("When did the most popular TV show start?", "/tv/popular, /tv"),
        (
            "What are the keywords of Sam Mendes's latest movie?",
            "/search/person, /person/movie_credits, /movie/keywords",
        ),
        ("Show reviews of the newest movie featuring Zendaya", "/search/person, /person/movie_credits, /movie/reviews"),
        ("Was Samuel L. Jackson in the movie Django Unchained?", "/search/movie, /movie/credits"),
        ("Any movies like the movie Up?", "/search/movie, /movie/similar"),
        ("Who directed the highest-rated movie?", "/movie/top_rated, /movie/credits"),
        ("Show a still of the third episode of Chernobyl", "/search/tv, /tv, /tv/season/episode/images"),
    ],
)
async def test_a_question_gives_its_route(request_, calls):
    assert await route("tmdb", request_) == calls


PLAYING = "/me/player/currently-playing"
NEW_LIST = "/me, POST /users/playlists, POST /playlists/tracks"


@pytest.mark.parametrize(
    ("request_", "calls"),
    [
        ("Add this song to the queue", f"{PLAYING}, POST /me/player/queue"),
        ("Add the current song to my first playlist", f"{PLAYING}, /me/playlists, POST /playlists/tracks"),
        ("Save the album currently playing", f"{PLAYING}, PUT /me/albums"),
        ("Add the current song to a new playlist called 'Now'", f"{PLAYING}, {NEW_LIST}"),
        ("Create a playlist of my saved songs named 'All'", f"/me/tracks, {NEW_LIST}"),
        ("Make a private playlist named 'Hush'", "/me, POST /users/playlists"),
        ("Play Taylor Swift's newest album", "/search, /artists/albums, PUT /me/player/play"),
        ("Clear my playlist 'Temp'", "/me/playlists, /playlists/tracks, DELETE /playlists/tracks"),
        ("Disable repeat mode", "PUT /me/player/repeat"),
        ("Pause and set the volume to 20", "PUT /me/player/pause, PUT /me/player/volume"),
        ("Resume the music", "PUT /me/player/play"),
        ("Move the first song of my playlist 'A' to my library", ""),
    ],
)
async def test_a_command_gives_its_route(request_, calls):
    assert await route("spotify", request_) == calls


async def test_a_long_run_of_nouns_does_not_multiply_the_search():
    started = time.process_time()
    await route("tmdb", "Who directed " + "the first movie of the actor of the TV show of " * 17)
    assert time.process_time() - started < 15


async def rounds(name, request, replies):
    ask, lookups, drafts = Ask(message=request), [], []
    while True:
        drafts.append(draft := await planner_for(name).plan(ask, lookups))
        if draft.phase != "resolution":
            return drafts
        lookups += [Lookup(step, number, replies[step.path]) for number, step in enumerate(draft.steps, 1)]
        ask = Ask(cause="lookups", message=request, goal=draft.goal, previous=draft.steps, memo=draft.memo)


TRACKS = [{"id": name, "name": name, "uri": f"spotify:track:{name}"} for name in ("one", "two")]
REPLIES = {
    "/me/playlists": {"items": [{"id": "p1", "name": "Gym"}, {"id": "p2", "name": "Run"}]},
    "/playlists/{playlist_id}/tracks": {"items": [{"track": track} for track in TRACKS]},
    "/search": {"albums": {"items": [{"id": "a1", "name": "Blue"}]}},
    "/albums/{id}/tracks": {"items": TRACKS},
}


async def test_each_ordinal_picks_from_its_own_list():
    _, source, write = await rounds("spotify", "Add the first song of my second playlist to my first playlist", REPLIES)
    assert source.steps[0].path_params == {"playlist_id": "p2"}
    assert (write.steps[0].path_params, write.steps[0].query) == ({"playlist_id": "p1"}, {"uris": "spotify:track:one"})


async def test_a_lookup_that_no_other_needs_waits_its_turn_at_no_cost_in_rounds():
    drafts = await rounds("spotify", "Put the second song of the album Blue into my playlist 'Run'", REPLIES)
    assert [[step.path for step in draft.steps] for draft in drafts] == [
        ["/search"],
        ["/albums/{id}/tracks", "/me/playlists"],
        ["/playlists/{playlist_id}/tracks"],
    ]


@pytest.mark.parametrize(("seasons", "kind"), [([1], "plan"), ([1, 2], "question")])
async def test_a_level_that_is_left_out_is_assumed_only_if_there_is_one(seasons, kind):
    replies = {
        "/search/tv": {"results": [{"id": 7, "name": "Chernobyl"}]},
        "/tv/{tv_id}": {"id": 7, "seasons": [{"id": 90 + n, "name": f"Part {n}", "season_number": n} for n in seasons]},
    }
    assert (await rounds("tmdb", "Show a still of the third episode of Chernobyl", replies))[-1].kind == kind
