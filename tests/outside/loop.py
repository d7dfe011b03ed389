"""Takes one delivery from ingest to completion with the official Python SDK, and prints what it saw as JSON.

    loop.py doorbell   a handshake revision: hear the ring, claim that todo
    loop.py wait       revision 2026-07-28: a waiting claim takes it

Reads SWITCHBOARD_MCP_URL, SWITCHBOARD_ENDPOINT_TOKEN and INGEST_URL. The endpoint must have no ready todo.
"""

import asyncio
import json
import os
import sys
import uuid
from contextlib import asynccontextmanager

import httpx2
from mcp.client import Client, ClientExtension, NotificationBinding
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

DEADLINE_SECONDS = 60


class Ring(BaseModel):
    content: str
    meta: dict[str, str]


class Doorbell(ClientExtension):
    identifier = "test.switchboard/doorbell"

    def __init__(self):
        self.rings = asyncio.Queue()

    def notifications(self):
        return [NotificationBinding(method="notifications/claude/channel", params_type=Ring, handler=self.rings.put)]


@asynccontextmanager
async def connect(response_hooks=(), **options):
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {os.environ['SWITCHBOARD_ENDPOINT_TOKEN']}"},
        event_hooks={"response": list(response_hooks)},
        timeout=DEADLINE_SECONDS,
        trust_env=False,
    ) as http:
        transport = streamable_http_client(os.environ["SWITCHBOARD_MCP_URL"], http_client=http)
        async with Client(transport, **options) as client:
            yield client


async def deliver():
    async with httpx2.AsyncClient(timeout=DEADLINE_SECONDS, trust_env=False) as http:
        response = await http.post(
            os.environ["INGEST_URL"],
            headers={"X-GitHub-Event": "issues", "X-GitHub-Delivery": str(uuid.uuid4())},
            json={
                "action": "opened",
                "issue": {
                    "number": 12,
                    "title": "The export drops its last row",
                    "state": "open",
                    "user": {"login": "reporter"},
                },
                "repository": {"name": "app", "full_name": "acme/app"},
                "sender": {"login": "reporter"},
            },
        )
    assert response.status_code == 202, f"the delivery got {response.status_code}: {response.text}"
    return response.json()["id"]


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, f"{name} failed: {result.content}"
    return result.structured_content


async def describe(client):
    listing = await client.list_tools()
    return {"protocol": client.protocol_version, "tools": [tool.name for tool in listing.tools]}


async def complete(client, todo, lease_token):
    completed = await call(client, "complete", id=todo["id"], lease_token=lease_token, summary="Restored the last row")
    assert completed["state"] == "done", completed
    return {"claimed": todo, "completed": completed}


async def doorbell():
    bell = Doorbell()
    stream_statuses = asyncio.Queue()

    # The SDK opens its stream in the background and does not say when; its requests show it.
    async def watch(response):
        if response.request.method == "GET":
            await stream_statuses.put(response.status_code)

    async with connect([watch], mode="legacy", extensions=[bell]) as client:
        assert "claude/channel" in (client.server_capabilities.experimental or {}), "the doorbell is not advertised"
        server = await describe(client)
        assert await stream_statuses.get() == 200, "the stream was refused"

        delivered = await deliver()
        ring = await bell.rings.get()
        assert ring.meta["todo_id"] == delivered, "the ring is for another todo"
        todo = await call(client, "claim", id=ring.meta["todo_id"])
        lease_token = todo.pop("lease_token")
        return server | {"ring": ring.model_dump()} | await complete(client, todo, lease_token)


async def wait():
    async with connect(mode="auto") as client:
        assert client.protocol_version == "2026-07-28", client.protocol_version
        server = await describe(client)

        # A client cannot see its claim begin to wait, so the claim gets a head start.
        waiting = asyncio.create_task(call(client, "claim_next", wait_seconds=20))
        await asyncio.wait([waiting], timeout=0.15)
        assert not waiting.done(), f"claim_next did not wait: {waiting.result()}"
        delivered = await deliver()
        claim = await waiting
        assert claim.get("todo", {}).get("id") == delivered, "the waiting claim did not take the delivery"
        return server | await complete(client, claim["todo"], claim["lease_token"])


if __name__ == "__main__":
    run = {("doorbell",): doorbell, ("wait",): wait}.get(tuple(sys.argv[1:]))
    if run is None:
        sys.exit("usage: loop.py doorbell|wait")
    print(json.dumps(asyncio.run(asyncio.wait_for(run(), DEADLINE_SECONDS))))
