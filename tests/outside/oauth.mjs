// Connects an official TypeScript SDK that is given only SWITCHBOARD_MCP_URL. Usage: oauth.mjs 1|2
//
// It prints the authorization URL and reads the URL that the browser was sent back to. It then completes one
// todo and reports, waits for a line, and lists the tools again.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";

import { required } from "./environment.mjs";

const second = process.argv[2] === "2";
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = second
  ? await import("@modelcontextprotocol/client")
  : {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      ...(await import("@modelcontextprotocol/sdk/client/auth.js")),
    };

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const hear = async () => (await lines.next()).value;
const say = (report) => console.log(JSON.stringify(report));

const redirectUrl = "http://127.0.0.1:1/callback";
const kept = { tokens: [] };
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  tokens: () => kept.tokens.at(-1),
  saveTokens: (tokens) => void kept.tokens.push(tokens),
  redirectToAuthorization: (url) => say({ authorize: url }),
};
const transport = () => new StreamableHTTPClientTransport(new URL(required("SWITCHBOARD_MCP_URL")), { authProvider });
const newClient = () =>
  new Client({ name: "switchboard-oauth", version: "1.0.0" }, second ? { versionNegotiation: { mode: "auto" } } : {});

const first = transport();
await assert.rejects(newClient().connect(first), UnauthorizedError);
const answer = new URL(await hear()).searchParams;
await (second ? first.finishAuth(answer) : first.finishAuth(answer.get("code"), answer.get("iss")));

const client = newClient();
await client.connect(transport());
const tools = async () => (await client.listTools()).tools.map((tool) => tool.name);
const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

const { todo, lease_token } = await call("claim_next", {});
assert.equal((await call("complete", { id: todo.id, lease_token })).state, "done");
say({ tools: await tools(), completed: todo.id, tokens: kept.tokens.length });

await hear();
// A call, because the SDK may answer a list from its cache.
await call("claim_next", {});
await client.close();
const later = newClient();
await later.connect(transport());
say({
  tools: (await later.listTools()).tools.map((tool) => tool.name),
  refreshed: kept.tokens.at(-1).refresh_token !== kept.tokens[0].refresh_token,
});
await later.close();
