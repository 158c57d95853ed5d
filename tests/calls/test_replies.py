import asyncio
import base64
import gzip
import json
import random
import zlib

import pytest
from aiohttp import web

from sayso import limits
from sayso.model.replies import Reply
from tests.calls.api import raw

JSON = "application/json"
PNG = b"\x89PNG\r\n\x1a\n\x00\x00"


def stored(reply):
    return Reply.model_validate_json(reply.model_dump_json())


@pytest.mark.parametrize(
    ("data", "content_type", "kind", "body"),
    [
        (b"", JSON, "empty", None),
        (b'{"id": 123456789012345678901234567890}', JSON, "json", {"id": 123456789012345678901234567890}),
        (b'{"title": "x"}', "application/problem+json", "json", {"title": "x"}),
        (b"[1]", "text/html", "json", [1]),
        (b"42", "text/plain", "text", "42"),
        (b"null", JSON, "json", None),
        (b"{not json", JSON, "text", "{not json"),
        (b'\xef\xbb\xbf{"a": 1}', JSON, "json", {"a": 1}),
        ('{"a": "é"}'.encode("utf-16"), JSON, "json", {"a": "é"}),
        ('{"a": "é"}'.encode("latin-1"), f"{JSON}; charset=ISO-8859-1", "json", {"a": "é"}),
        ("日本語".encode("shift_jis"), "text/plain; charset=Shift_JIS", "text", "日本語"),
        (b"caf\xc3\xa9 \xe9 th\xc3\xa9", "text/plain", "text", "café \ufffd thé"),
        (b'\xef\xbb\xbf{"a": 1}', f"{JSON}; charset=utf-8", "json", {"a": 1}),
        ("café".encode(), "text/plain; charset=nonsense", "text", "café"),
        ("café".encode(), "text/plain; charset=zlib", "text", "café"),
        (b"plain", "application/octet-stream", "text", "plain"),
        (PNG, "image/png", "binary", base64.b64encode(PNG).decode()),
        (PNG, "text/plain", "binary", base64.b64encode(PNG).decode()),
        (b"[NaN, -Infinity, 1e999]", JSON, "json", ["NaN", "-Infinity", "Infinity"]),
        (rb'{"\ud800": "a\udfffb\u0000"}', JSON, "json", {"\ufffd": "a\ufffdb\0"}),
        (b"[" * 150 + b"]" * 150, JSON, "text", "[" * 150 + "]" * 150),
        (b"[" * 9000 + b"]" * 9000, JSON, "text", "[" * 9000 + "]" * 9000),
        (b"9" * 5000, JSON, "text", "9" * 5000),
    ],
    ids=lambda value: repr(value)[:30],
)
async def test_any_body_gives_a_reply_that_can_be_stored(server, client, data, content_type, kind, body):
    server.answer = lambda request: raw(data, content_type)
    reply = (await client.send()).reply
    assert (reply.kind, reply.body, reply.complete) == (kind, body, True)
    assert stored(reply) == reply


async def test_no_content_and_head(server, client):
    server.answer = lambda request: web.Response(status=204) if request.method == "DELETE" else {"a": 1}
    for method in ("DELETE", "HEAD"):
        attempt = await client.send(method)
        assert (attempt.verdict, attempt.reply.kind) == ("succeeded", "empty")


async def test_a_reply_without_end_is_cut_and_its_whole_rows_are_kept(server, client):
    async def endless(request):
        response = web.StreamResponse(headers={"Content-Type": JSON})
        await response.prepare(request)
        await response.write(b"[")
        for _ in range(1000):
            await response.write(b'{"id":123456789},' * 10_000)

    server.answer = endless
    attempt = await client.send()
    assert (attempt.verdict, attempt.reply.complete) == ("succeeded", False)
    assert {row["id"] for row in attempt.reply.body} == {123456789}


async def test_the_limit_counts_bytes_after_decompression(server, client):
    bomb = gzip.compress(b"a" * 5 * limits.REPLY_BYTES, 1)
    server.answer = lambda request: raw(bomb, "text/plain", Content_Encoding="gzip")
    reply = (await client.send()).reply
    assert (reply.complete, len(reply.body)) == (False, 2**20)


@pytest.mark.parametrize(
    ("content_type", "alphabet"),
    [("image/png", range(256)), ("text/plain; charset=tis-620", range(33, 252)), ("text/plain", range(128))],
)
async def test_the_largest_reply_fits_a_stored_document(server, client, content_type, alphabet):
    table = bytes(alphabet[byte % len(alphabet)] for byte in range(256))
    data = b"a" * 1024 + random.Random(1).randbytes(limits.REPLY_BYTES - 1024).translate(table)
    server.answer = lambda request: raw(data, content_type)
    assert len(zlib.compress((await client.send()).reply.model_dump_json().encode(), 1)) < 16_000_000


@pytest.mark.parametrize("end", ["stalls", "drops"])
async def test_a_broken_body_fails_a_read_but_not_a_write(server, connect, end):
    async def broken(request):
        response = web.StreamResponse(status=201, headers={"Content-Type": JSON, "Content-Length": "999"})
        await response.prepare(request)
        await response.write(json.dumps({"id": 7, "parent": 1234}).encode()[:-3])
        if end == "drops":
            request.transport.close()
        await asyncio.Event().wait()

    server.answer = broken
    client = await connect("timeout_seconds = 2")
    write, read = await asyncio.gather(client.send("POST", body={}), client.send())
    assert (write.verdict, write.reply.body, write.reply.complete) == ("succeeded", {"id": 7}, False)
    assert (read.verdict, read.transient) == ("failed", True)


async def test_a_write_whose_body_cannot_be_decompressed_still_succeeded(server, client):
    server.answer = lambda request: raw("not gzip", status=201, Content_Encoding="gzip")
    attempt = await client.send("POST", body={})
    assert (attempt.verdict, attempt.reply.complete) == ("succeeded", False)
