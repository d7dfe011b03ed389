// Measures a PostgreSQL job queue under the benchmark's workload, and prints its figures as JSON.
//
//   DATABASE_URL=… node peer.mjs PEER [--jobs N] [--seconds N] [--latency-samples N] [--payload FILE]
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
const JOBS_AT_ONCE = 100;
const STALL_MS = 60_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: "string", default: "10000" },
    seconds: { type: "string", default: "10" },
    "latency-samples": { type: "string", default: "101" },
    payload: { type: "string" },
  },
});
const open = peers.get(positionals[0]);
assert(open, `name a peer: ${[...peers.keys()].join(", ")}`);
const connectionString = process.env.DATABASE_URL;
assert(connectionString, "set DATABASE_URL");
const [jobs, seconds, samples] = ["jobs", "seconds", "latency-samples"].map((flag) => {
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

// How often each job has run, by its number.
const runs = [];
let ran = 0;
let onRun = () => {};
const watchdog = setTimeout(() => assert.fail(`stalled after ${ran} runs`), STALL_MS).unref();

function newJob() {
  watchdog.refresh();
  runs.push(0);
  return { n: runs.length - 1, payload };
}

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

// Starts to time a batch. The function that it returns adds the batch to `rate`.
function startBatch(rate) {
  const started = performance.now();
  const cpuBefore = process.cpuUsage();
  return () => {
    const cpu = process.cpuUsage(cpuBefore);
    rate.jobs += jobs;
    rate.seconds += (performance.now() - started) / 1e3;
    rate.cpu_seconds += (cpu.user + cpu.system) / 1e6;
  };
}

async function fill(queue, rate) {
  const end = runs.length + jobs;
  const endBatch = startBatch(rate);
  const producers = Array.from({ length: PRODUCERS }, async () => {
    while (runs.length < end) await queue.enqueue(newJob());
  });
  await Promise.all(producers);
  endBatch();
}

async function fillUntimed(queue) {
  for (let left = jobs; left > 0; left -= JOBS_AT_ONCE) {
    await queue.enqueueAll(Array.from({ length: Math.min(left, JOBS_AT_ONCE) }, newJob));
  }
}

// From the first job's start, so that starting workers is not counted, until the last completion is stored.
async function drain(queue, rate) {
  let endBatch;
  const all = whenRun(runs.length);
  const stop = await queue.work((job) => {
    endBatch ??= startBatch(rate);
    handler(job);
  });
  await all;
  await settled(queue);
  endBatch();
  await stop();
}

// Fills and drains until each has had its time.
async function measureRates(queue) {
  const accepted = { jobs: 0, seconds: 0, cpu_seconds: 0 };
  const drained = { ...accepted };
  while (accepted.seconds < seconds || drained.seconds < seconds) {
    if (accepted.seconds < seconds) await fill(queue, accepted);
    else await fillUntimed(queue);
    // In steady use autovacuum keeps statistics; a fresh table has none, which could give the peer a poor plan.
    await database.query("ANALYZE");
    await drain(queue, drained);
  }
  return { accepted, drained };
}

async function medianLatency(queue) {
  queue.tuneForLatency?.();
  const stop = await queue.work(handler);
  const times = [];
  while (times.length < samples) {
    // Lets the workers store the last completion and go idle.
    await delay(20);
    const job = newJob();
    const handled = whenRun(runs.length);
    const started = performance.now();
    await queue.enqueue(job);
    times.push((await handled) - started);
  }
  await settled(queue);
  await stop();
  return times.sort((a, b) => a - b)[samples >> 1];
}

const schema = `bench_${randomUUID().slice(0, 8)}`;
const database = new pg.Client({ connectionString });
await database.connect();
const queue = await open({ connectionString, schema, workers: WORKERS });
try {
  const rates = await measureRates(queue);
  const latency_ms = await medianLatency(queue);
  const wrong = runs.findIndex((count) => count !== 1);
  assert.equal(wrong, -1, `job ${wrong} ran ${runs[wrong]} times`);
  const memory_mb = (process.resourceUsage().maxRSS * 1024) / 1e6;
  console.log(JSON.stringify({ ...rates, latency_ms, memory_mb }));
} finally {
  await queue.close();
  await database.query(`DROP SCHEMA ${schema} CASCADE`);
  await database.end();
}
