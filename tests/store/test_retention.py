"""Retention of tasks and files, on a real store."""

import uuid
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from sayso.infra.store import Store
from sayso.infra.store.tasks import Tasks
from sayso.model import jsontext
from sayso.model.formats import utc_now
from sayso.model.tasks import TaskRecord


@pytest.fixture
async def store(mongo_url):
    store = Store(urlsplit(mongo_url)._replace(path=f"/sayso_{uuid.uuid4().hex[:12]}").geturl())
    yield store
    store.database.close()


async def ids_in(collection):
    return {document["_id"] async for document in collection.scan({}, fields=["_id"])}


async def test_old_tasks_go_unless_they_are_still_open(store):
    now = utc_now()
    for status, days in [("done", 9), ("unknown", 9), ("waiting", 9), ("running", 9), ("failed", 1)]:
        at = now - timedelta(days=days)
        task = TaskRecord(id=status, session_id="s", user="ada", request="r", title="t", status=status, started_at=at)
        task.ended_at = None if status in ("waiting", "running") else at
        await store.tasks.write(Tasks.document(task))
    await store.forget_before(now - timedelta(days=5))
    assert await ids_in(store.tasks.collection) == {"waiting", "running", "failed"}


async def test_old_files_go_unless_an_open_task_may_still_send_them(store):
    wanted, used, _unused = [await store.files.add("ada", "a.txt", b"a") for _ in range(3)]
    for file, state in [(wanted, "wake_at"), (used, "rested_at")]:
        data = jsontext.dumps({"plan": {"body": file.as_value()}})
        await store.sessions.collection.insert({"_id": state, "data": data, state: utc_now() + timedelta(days=1)})
    await store.forget_before(utc_now() - timedelta(days=1))
    assert len(await ids_in(store.files.collection)) == 3
    await store.forget_before(utc_now() + timedelta(seconds=1))
    assert await ids_in(store.files.collection) == {wanted.file_id}


async def test_a_plan_stays_until_its_sessions_outbox_is_flushed(store):
    for name, session in [("flushed", {}), ("flushing", {"outbox": {"messages": [{"plan_id": "flushing"}]}})]:
        await store.sessions.collection.insert({"_id": name, **session})
        await store.plans.collection.insert({"_id": name, "session_id": name, "status": "completed", "cursor": "2020"})
    await store.forget_before(utc_now())
    assert await ids_in(store.plans.collection) == {"flushing"}
