"""A service that has its own steps approved, and reads the results: python nats_service.py NATS_URL USER STEPS_JSON."""

import asyncio
import json
import sys
import uuid

import nats


async def main(url: str, user: str, steps: str) -> None:
    connection = await nats.connect(url)
    session_id = str(uuid.uuid4())
    messages = await connection.subscribe(f"session.{user}.{session_id}")
    # With replan off, a rejection or a failure comes back here, and Sayso proposes nothing of its own.
    query = {
        "id": session_id,
        "session_id": session_id,
        "description": "Nightly job",
        "steps": json.loads(steps),
        "replan": False,
    }
    await connection.jetstream().publish(f"query.submitted.{user}", json.dumps(query).encode())
    results = []
    async for received in messages.messages:
        said = json.loads(received.data)
        results += said["metadata"].get("results", [])
        if said["metadata"]["state"] in ("done", "failed", "idle"):
            print(json.dumps({"reply": said["content"], "results": results}))
            break
    await connection.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
