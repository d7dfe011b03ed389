// Runs the scenarios of the MCP conformance suite that apply to a server with only its own tools.
// Reads SWITCHBOARD_MCP_URL and SWITCHBOARD_ENDPOINT_TOKEN; exits 1 unless every check passes with no warning.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";

import { required } from "./environment.mjs";

const SCENARIOS = ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"];

const target = new URL(required("SWITCHBOARD_MCP_URL"));
const authorization = `Bearer ${required("SWITCHBOARD_ENDPOINT_TOKEN")}`;
const suite = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));

// The suite cannot send a credential. Host and Origin go through untouched, since one scenario tests them.
const proxy = createServer((incoming, outgoing) => {
  const upstream = request(target, { method: incoming.method, headers: { ...incoming.headers, authorization } });
  upstream.on("response", (response) => {
    outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
    pipeline(response, outgoing, () => {});
  });
  upstream.on("error", () => outgoing.destroy());
  incoming.pipe(upstream);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${proxy.address().port}${target.pathname}`;

function run(scenario) {
  const args = [suite, "server", "--url", url, "--scenario", scenario];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { timeout: 60_000 }, (error, stdout, stderr) => {
      const passed = !error && /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/.test(stdout);
      if (!passed) console.error(stdout + stderr);
      resolve(passed);
    });
  });
}

const results = await Promise.all(SCENARIOS.map(run));
proxy.close();
proxy.closeAllConnections();
console.log(JSON.stringify(Object.fromEntries(SCENARIOS.map((scenario, index) => [scenario, results[index]]))));
process.exitCode = results.every(Boolean) ? 0 : 1;
