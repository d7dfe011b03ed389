// Takes one delivery from ingest to completion with the official TypeScript SDKs, and prints what it saw as JSON.
//
//   loop.mjs doorbell   SDK 1, a handshake revision: hear the ring, claim that todo
//   loop.mjs wait       SDK 2, revision 2026-07-28: a waiting claim takes it
//
// Reads SWITCHBOARD_MCP_URL, SWITCHBOARD_ENDPOINT_TOKEN and INGEST_URL. The endpoint must have no ready todo.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

import { required } from "./environment.mjs";

const url = new URL(required("SWITCHBOARD_MCP_URL"));
const requestInit = { headers: { authorization: `Bearer ${required("SWITCHBOARD_ENDPOINT_TOKEN")}` } };
const ingestUrl = required("INGEST_URL");
const identity = { name: "switchboard-loop-typescript", version: "1.0.0" };

async function deliver() {
  const response = await fetch(ingestUrl, {
    method: "POST",
    headers: { "content-type": "application/json", "x-github-event": "issues", "x-github-delivery": randomUUID() },
    body: JSON.stringify({
      action: "opened",
      issue: { number: 12, title: "The export drops its last row", state: "open", user: { login: "reporter" } },
      repository: { name: "app", full_name: "acme/app" },
      sender: { login: "reporter" },
    }),
  });
  const answer = await response.text();
  assert.equal(response.status, 202, `the delivery got ${response.status}: ${answer}`);
  return JSON.parse(answer).id;
}

async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert(!result.isError, `${name} failed: ${JSON.stringify(result.content)}`);
  return result.structuredContent;
}

// Listing first also makes the SDK check later results against the tools' output schemas.
async function toolNames(client) {
  const { tools } = await client.listTools();
  return tools.map((tool) => tool.name);
}

async function complete(client, todo, lease_token) {
  const completed = await call(client, "complete", { id: todo.id, lease_token, summary: "Restored the last row" });
  assert.equal(completed.state, "done");
  await client.close();
  return { claimed: todo, completed };
}

async function doorbell() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");

  // The SDK opens its stream in the background and does not say when; its requests show it.
  const stream = Promise.withResolvers();
  const transport = new StreamableHTTPClientTransport(url, {
    requestInit,
    async fetch(target, init) {
      const response = await fetch(target, init);
      if (init?.method === "GET") stream.resolve(response.status);
      return response;
    },
  });
  const rung = Promise.withResolvers();
  const client = new Client(identity);
  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (method === "notifications/claude/channel") rung.resolve(params);
  };

  await client.connect(transport);
  assert(client.getServerCapabilities().experimental?.["claude/channel"], "the doorbell is not advertised");
  const tools = await toolNames(client);
  assert.equal(await stream.promise, 200, "the stream was refused");

  const id = await deliver();
  const ring = await rung.promise;
  assert.equal(ring.meta.todo_id, id, "the ring is for another todo");
  const { lease_token, ...todo } = await call(client, "claim", { id: ring.meta.todo_id });
  return { protocol: transport.protocolVersion, tools, ring, ...(await complete(client, todo, lease_token)) };
}

async function wait() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");

  const client = new Client(identity, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  const protocol = client.getNegotiatedProtocolVersion();
  assert.equal(protocol, "2026-07-28");
  const tools = await toolNames(client);

  // A client cannot see its claim begin to wait, so the claim gets a head start.
  const waiting = call(client, "claim_next", { wait_seconds: 20 });
  assert.equal(await Promise.race([waiting, delay(150)]), undefined, "claim_next did not wait");
  const id = await deliver();
  const { todo, lease_token } = await waiting;
  assert.equal(todo?.id, id, "the waiting claim did not take the delivery");
  return { protocol, tools, ...(await complete(client, todo, lease_token)) };
}

const run = new Map(Object.entries({ doorbell, wait })).get(process.argv[2]);
assert(run, "usage: loop.mjs doorbell|wait");
setTimeout(() => assert.fail("the loop did not close within 60 s"), 60_000).unref();
console.log(JSON.stringify(await run()));
