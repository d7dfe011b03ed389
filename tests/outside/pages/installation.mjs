// What the browser is pointed at. An installation has `nodes`, the `token` of its local owner, and three functions:
// `advance(seconds)` moves its clock, `newOwner()` gives the token of an empty fleet, and `stop()`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";

/** The one that tests/it/web/chromium.rs has started, on either database. */
export function startedByTest({ nodes, token, controls }) {
  async function control(path) {
    const response = await fetch(controls + path, { method: "POST" });
    assert(response.ok, path);
    return response.text();
  }
  return {
    nodes,
    token,
    advance: (seconds) => control(`/advance/${seconds}`),
    newOwner: () => control("/owner"),
    stop() {},
  };
}

async function listening(server) {
  for await (const line of createInterface(server.stdout)) {
    if (line.includes("listening")) return line.match(/http:\/\/[^\s"]+/)[0];
  }
  throw new Error("the server did not start");
}

/** A new one on SQLite, from this binary. */
export async function startOnSqlite(binary) {
  const data = mkdtempSync(join(tmpdir(), "switchboard-"));
  const env = {
    SWITCHBOARD_DATA_DIR: data,
    SWITCHBOARD_ADDR: "127.0.0.1:0",
    SWITCHBOARD_WEBHOOK_RATE_RPS: "0",
    SWITCHBOARD_MCP_RATE_RPS: "0",
    SWITCHBOARD_OUTBOUND_ALLOW_CIDRS: "127.0.0.1/32",
  };
  const server = spawn(binary, ["serve"], { env, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  const url = await listening(server);
  server.stdout.resume();
  const database = new DatabaseSync(join(data, "switchboard.db"));
  database.exec("PRAGMA busy_timeout = 30000");
  return {
    nodes: [url],
    token: JSON.parse(readFileSync(join(data, "local.json"))).access_token,
    advance(seconds) {
      database.prepare("UPDATE installation SET clock_shift = clock_shift + ?").run(BigInt(seconds * 1000));
    },
    newOwner() {
      const id = randomBytes(8).toString("hex");
      const token = `sbo_${id}`;
      database.prepare("INSERT INTO owners (id) VALUES (?)").run(`own_${id}`);
      database
        .prepare("INSERT INTO credentials (id, hash, kind, owner_id, created_at) VALUES (?, ?, 'operator', ?, 0)")
        .run(`cr_${id}`, createHash("sha256").update(token).digest(), `own_${id}`);
      return token;
    },
    async stop() {
      server.kill();
      await exited;
      rmSync(data, { recursive: true });
    },
  };
}
