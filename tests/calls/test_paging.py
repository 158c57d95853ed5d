import asyncio

import pytest
from aiohttp import web

from tests.calls.api import hang_up, raw

ROWS = [{"id": number, "name": f"row {number}"} for number in range(1, 8)]


def page(request, size=3):
    number = int(request.query.get("page", 1))
    return ROWS[(number - 1) * size : number * size]


def after(start):
    """Three rows, and where the next three begin."""
    start = int(start or 0)
    return ROWS[start : start + 3], start + 3 if start + 3 < len(ROWS) else None


def as_json(value, **headers):
    return web.json_response(value, headers={name.replace("_", "-"): text for name, text in headers.items()})


def by_link(request, server=""):
    rows, start = after(request.query.get("from"))
    link = f'<{server}/things?from={start}&of=a,b>; title="x"; rel="next"' if start else '</things>; rel="first"'
    return as_json(rows, Link=link)


def by_url_in_body(request):
    rows, start = after(request.query.get("from"))
    return {"count": 7, "next": start and f"{request.url.origin()}/things?from={start}", "results": rows}


def by_nested_url(request):
    rows, start = after(request.query.get("from"))
    return {"things": {"items": rows, "next": start and f"/things?from={start}"}}


def by_cursor(request):
    rows, start = after(request.query.get("cursor", "").strip("=+"))
    return {"things": rows, "meta": {"next_cursor": f"+{start}=" if start else ""}}


def by_cursor_in_header(request):
    rows, start = after(request.query.get("cursor"))
    return as_json(rows, X_Next_Cursor=str(start or ""))


def by_bare_cursor(request):
    rows, start = after(request.query.get("cursor"))
    return {"items": rows, "prev_cursor": "0", "cursor": str(start or request.query["cursor"])}


def by_last_id(request):
    rows, start = after(request.query.get("starting_after"))
    return {"data": rows, "has_more": bool(start)}


def by_page_from_zero(request):
    number = int(request.query.get("page", 0))
    return {"page": number, "total_pages": 3, "items": after(number * 3)[0]}


def rows_of(body):
    while isinstance(body, dict):
        body = next(body[key] for key in ("results", "things", "items", "data") if key in body)
    return body


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/things", by_link),
        ("/things", by_url_in_body),
        ("/things", by_nested_url),
        ("/by-page", page),
        ("/by-page", lambda request: as_json(page(request), X_Total_Count="7")),
        (
            "/by-page",
            lambda request: {"page": int(request.query.get("page", 1)), "total_pages": 3, "results": page(request)},
        ),
        ("/by-page", by_page_from_zero),
        ("/by-offset", lambda request: after(request.query.get("offset"))[0]),
        ("/by-offset", lambda request: {"total": 7, "items": after(request.query.get("offset"))[0]}),
        ("/by-cursor", by_cursor),
        ("/by-cursor", by_cursor_in_header),
        ("/by-cursor", by_bare_cursor),
        ("/by-id", by_last_id),
        ("/by-page", lambda request: {"name": "Shelf", "total": 7, "things": page(request)}),
    ],
)
async def test_pages_are_joined_with_no_request_to_spare(server, client, path, answer):
    server.answer = answer
    reply = (await client.send(path=path)).reply
    assert (rows_of(reply.body), reply.pages, reply.complete, len(server.seen)) == (ROWS, 3, True, 3)


@pytest.mark.parametrize("first", [0, 1])
async def test_no_page_is_skipped_where_the_document_allows_a_page_zero(server, client, first):
    server.answer = lambda request: after((int(request.query.get("page", first)) - first) * 3)[0]
    assert (await client.send(path="/from-zero")).reply.body == ROWS


async def test_an_empty_page_with_a_cursor_is_not_the_end(server, client):
    server.answer = lambda request: {"items": ROWS} if request.query else {"items": [], "next_cursor": "x"}
    reply = (await client.send(path="/by-cursor")).reply
    assert (reply.body["items"], reply.complete) == (ROWS, True)


async def test_a_row_that_moved_to_the_next_page_is_listed_once(server, client):
    server.answer = lambda request: ROWS[3:6] if request.query else ROWS[:4]
    assert (await client.send(path="/by-page")).reply.body == ROWS[:6]


async def test_the_joined_list_keeps_the_shape_of_its_first_page(server, client):
    server.answer = by_url_in_body
    assert (await client.send()).reply.body == {"count": 7, "next": None, "results": ROWS}


@pytest.mark.parametrize(
    ("path", "query", "answer"),
    [
        ("/things", {}, lambda request: ROWS),
        ("/things", {}, lambda request: {"id": 1, "total": 99, "items": ROWS}),
        ("/by-page", {}, lambda request: []),
        ("/by-page", {}, lambda request: {"ok": True}),
        ("/by-page", {}, lambda request: as_json(ROWS, X_Total_Count="7")),
        ("/by-page", {"per_page": 50}, lambda request: ROWS),
        ("/by-cursor", {}, lambda request: {"items": ROWS, "next_cursor": None}),
    ],
)
async def test_a_whole_list_is_one_request(server, client, path, query, answer):
    server.answer = answer
    assert (await client.send(path=path, query=query)).reply.complete
    assert len(server.seen) == 1


@pytest.mark.parametrize("second", [[], ROWS])
async def test_an_empty_or_repeated_page_ends_the_list(server, client, second):
    server.answer = lambda request: second if "page" in request.query else ROWS
    reply = (await client.send(path="/by-page")).reply
    assert (reply.body, reply.pages, reply.complete, len(server.seen)) == (ROWS, 1, True, 2)


async def test_later_pages_keep_the_rest_of_the_request(server, connect):
    server.answer = page
    client = await connect('query = { key = "abcd1234" }')
    await client.send(path="/by-page", query={"q": "a b/c"})
    await client.send("POST", "/search", body={"q": 1})
    assert server.seen[1].query == {"q": "a b/c", "page": "2", "key": "abcd1234"}
    assert [(seen.method, seen.body) for seen in server.seen[3:]] == [("POST", server.seen[3].body)] * 3


async def test_the_bound_is_kept_and_the_list_is_marked_as_cut(server, connect):
    server.answer = by_link
    reply = (await (await connect("max_pages = 2")).send()).reply
    assert (reply.body, reply.complete, len(server.seen)) == (ROWS[:6], False, 2)


async def test_the_size_limit_covers_all_pages(server, client, monkeypatch):
    monkeypatch.setattr("sayso.limits.REPLY_BYTES", 130)
    server.answer = by_link
    reply = (await client.send()).reply
    assert (reply.body, reply.complete) == (ROWS[:3], False)


@pytest.mark.parametrize(
    "later", [hang_up, lambda _: raw("{}", status=500), lambda _: raw("<p>", "text/html"), lambda _: asyncio.sleep(99)]
)
async def test_a_later_page_that_fails_leaves_a_cut_list(server, connect, later):
    server.answer = lambda request: later(request) if request.query else by_link(request)
    attempt = await (await connect("timeout_seconds = 2")).send()
    assert (attempt.verdict, attempt.reply.body, attempt.reply.complete) == ("succeeded", ROWS[:3], False)


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: {"items": ROWS, "total": 99},
        lambda request: {"items": ROWS, "has_more": True},
        lambda request: {"items": ROWS, "next": "/admin/reset?now=1"},
        lambda request: as_json(ROWS, Link="</things>; rel=next"),
    ],
)
async def test_more_that_cannot_be_reached_leaves_a_cut_list(server, client, answer):
    server.answer = answer
    assert not (await client.send()).reply.complete
    assert len(server.seen) == 1


async def test_a_link_to_another_server_is_not_followed(server, elsewhere, client):
    server.answer = lambda request: by_link(request, elsewhere.url)
    reply = (await client.send()).reply
    assert (reply.body, reply.complete, elsewhere.seen) == (ROWS[:3], False, [])


async def test_a_link_to_another_path_lends_only_its_query(server, client):
    server.answer = lambda request: by_link(request, "/admin")
    assert (await client.send()).reply.body == ROWS
    assert {request.target.partition("?")[0] for request in server.seen} == {"/things"}


async def test_an_api_that_mistakes_its_own_address_is_paged_by_parameter(server, elsewhere, client):
    server.answer = lambda request: as_json(
        page(request), Link=f'<{elsewhere.url}/x>; rel="{"next" if len(page(request)) == 3 else "prev"}"'
    )
    assert ((await client.send(path="/by-page")).reply.body, elsewhere.seen) == (ROWS, [])


async def test_a_write_is_never_paged(server, client):
    server.answer = by_link
    await client.send("POST", body={})
    assert len(server.seen) == 1
