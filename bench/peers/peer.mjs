// Measures a PostgreSQL job queue under the benchmark's workload, and prints its figures as JSON.
//
//   DATABASE_URL=… node peer.mjs PEER [--jobs N] [--latency-samples N] [--payload FILE]
//
// It works in a schema of its own, which it drops, and fails unless every job ran exactly once.
import assert from "node:assert/strict";
import { hash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";

import pg from "pg";

import { peers } from "./queues.mjs";

const PRODUCERS = 32;
const WORKERS = 32;
const PAYLOAD_BYTES = 8192;
const STALL_MS = 60_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: "string", default: "10000" },
    "latency-samples": { type: "string", default: "200" },
    payload: { type: "string" },
  },
});
const open = peers.get(positionals[0]);
assert(open, `name a peer: ${[...peers.keys()].join(", ")}`);
const connectionString = process.env.DATABASE_URL;
assert(connectionString, "set DATABASE_URL");
const [jobs, samples] = ["jobs", "latency-samples"].map((flag) => {
  assert.match(values[flag], /^[1-9]\d*$/, `--${flag} takes a positive whole number`);
  return Number(values[flag]);
});

// Repeated keys around unique ids, as in a real push: PostgreSQL would compress plain padding to nothing.
function pushPayload() {
  const push = { ref: "refs/heads/main", repository: { full_name: "acme/app" }, commits: [] };
  while (JSON.stringify(push).length < PAYLOAD_BYTES) {
    const id = hash("sha1", String(push.commits.length));
    push.commits.push({ id, message: `Mend the export of ${id.slice(0, 7)}`, modified: [`src/${id.slice(7, 15)}.rs`] });
  }
  return push;
}
const payload = values.payload ? JSON.parse(readFileSync(values.payload, "utf8")) : pushPayload();

const runs = new Uint32Array(jobs + samples);
let ran = 0;
let onRun = () => {};
const watchdog = setTimeout(() => assert.fail(`stalled after ${ran} runs`), STALL_MS).unref();

function handler({ n }) {
  runs[n] += 1;
  ran += 1;
  watchdog.refresh();
  onRun();
}

// Resolves to the time at which the handler has run `count` times in all.
function whenRun(count) {
  return new Promise((resolve) => (onRun = () => ran === count && resolve(performance.now())));
}

async function settled(queue) {
  while ((await database.query(queue.unfinished)).rows[0].exists) await delay(1);
}

function perSecond(started) {
  return Math.round((jobs * 1000) / (performance.now() - started));
}

async function enqueueRate(queue) {
  let next = 0;
  const started = performance.now();
  const producers = Array.from({ length: PRODUCERS }, async () => {
    while (next < jobs) {
      await queue.enqueue({ n: next++, payload });
      watchdog.refresh();
    }
  });
  await Promise.all(producers);
  return perSecond(started);
}

// From the first job's start, so that starting workers is not counted, until the last completion is stored.
async function drainRate(queue) {
  let started;
  const all = whenRun(jobs);
  const stop = await queue.work((job) => {
    started ??= performance.now();
    handler(job);
  });
  await all;
  await settled(queue);
  const rate = perSecond(started);
  await stop();
  return rate;
}

async function medianLatency(queue) {
  queue.tuneForLatency?.();
  const stop = await queue.work(handler);
  const times = [];
  for (let n = jobs; n < jobs + samples; n++) {
    // Lets the workers store the last completion and go idle.
    await delay(20);
    const handled = whenRun(n + 1);
    const started = performance.now();
    await queue.enqueue({ n, payload });
    times.push((await handled) - started);
  }
  await settled(queue);
  await stop();
  return Number(times.sort((a, b) => a - b)[samples >> 1].toFixed(2));
}

const schema = `bench_${randomUUID().slice(0, 8)}`;
const database = new pg.Client({ connectionString });
await database.connect();
const queue = await open({ connectionString, schema, workers: WORKERS });
try {
  const enqueue_per_second = await enqueueRate(queue);
  // In steady use autovacuum keeps statistics; a fresh table has none, which could give the peer a poor plan.
  await database.query("ANALYZE");
  const drain_per_second = await drainRate(queue);
  const latency_median_ms = await medianLatency(queue);
  const wrong = runs.findIndex((count) => count !== 1);
  assert.equal(wrong, -1, `job ${wrong} ran ${runs[wrong]} times`);
  const rss_mb = Math.round((process.resourceUsage().maxRSS * 1024) / 1e6);
  console.log(JSON.stringify({ enqueue_per_second, drain_per_second, latency_median_ms, rss_mb }));
} finally {
  await queue.close();
  await database.query(`DROP SCHEMA ${schema} CASCADE`);
  await database.end();
}
