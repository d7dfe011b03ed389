// Starts `switchboard bridge` from an official TypeScript SDK's stdio client, and completes the first two todos that ring.
//
//   bridge.mjs 1|2 BINARY ENV_FILE     SDK 2 asks for revision 2026-07-28 first, and has to fall back
import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";

const [sdk, command, envFile] = process.argv.slice(2);
assert(envFile, "usage: bridge.mjs 1|2 BINARY ENV_FILE");
setTimeout(() => assert.fail("two todos did not ring within 90 s"), 90_000).unref();

const [{ Client }, { StdioClientTransport }] = await Promise.all(
  sdk === "1"
    ? [import("@modelcontextprotocol/sdk/client/index.js"), import("@modelcontextprotocol/sdk/client/stdio.js")]
    : [import("@modelcontextprotocol/client"), import("@modelcontextprotocol/client/stdio")],
);
const options = sdk === "1" ? {} : { versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "switchboard-bridge-typescript", version: "1.0.0" }, options);
const notifications = new EventEmitter();
const rings = on(notifications, "notifications/claude/channel");
client.fallbackNotificationHandler = async ({ method, params }) => notifications.emit(method, params);
client.onerror = (error) => assert.fail(error);

await client.connect(new StdioClientTransport({ command, args: ["bridge", "--env-file", envFile], stderr: "ignore" }));
assert(client.getServerCapabilities().experimental?.["claude/channel"], "the doorbell is not advertised");

for (let round = 0; round < 2; round++) {
  const [ring] = (await rings.next()).value;
  for (const name of ["claim", "complete"]) {
    const result = await client.callTool({ name, arguments: { id: ring.meta.todo_id } });
    assert(!result.isError, `${name} failed: ${JSON.stringify(result.content)}`);
  }
  console.log(`completed ${ring.meta.todo_id}`);
}
await client.close();
