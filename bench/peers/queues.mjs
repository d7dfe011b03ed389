// Each peer, set up for its best figures. Opening one gives:
//   enqueue(job)      stores one job
//   enqueueAll(jobs)  stores many at once, which is not timed
//   work(handler)     starts the workers; resolves to a function that stops them
//   unfinished        SQL that is true while a job's completion is not stored
//   tuneForLatency()  where the peer must choose between throughput and latency
//   close()
// A peer is imported only when it runs, so that it is not charged for the other's memory.

const QUEUE = "bench";

async function pgBoss({ connectionString, schema, workers }) {
  const { PgBoss } = await import("pg-boss");
  const boss = new PgBoss({ connectionString, schema, max: workers + 1, useListenNotify: true });
  await boss.start();
  await boss.createQueue(QUEUE);
  await boss.createQueue(`${QUEUE}_notified`, { notify: true });
  let queue = QUEUE;

  // `work` pauses between single jobs until its cached statistics show a backlog, so a plain loop drains faster.
  function fetchInLoops(handler) {
    const loops = Array.from({ length: workers }, async () => {
      for (;;) {
        const [job] = await boss.fetch(queue);
        if (!job) return;
        handler(job.data);
        await boss.complete(queue, job.id);
      }
    });
    return () => Promise.all(loops);
  }

  // A notice wakes every worker, and each then queries: one worker answers soonest.
  async function waitForNotices(handler) {
    await boss.work(queue, async ([job]) => handler(job.data));
    return () => boss.offWork(queue);
  }

  return {
    enqueue: (job) => boss.send(queue, job),
    enqueueAll: (jobs) => boss.insert(queue, jobs.map((data) => ({ data }))),
    work: (handler) => (queue === QUEUE ? fetchInLoops(handler) : waitForNotices(handler)),
    unfinished: `SELECT EXISTS (SELECT FROM ${schema}.job WHERE state <> 'completed')`,
    // NOTIFY slows inserts, so the throughput rounds go without it.
    tuneForLatency: () => (queue = `${QUEUE}_notified`),
    close: () => boss.stop(),
  };
}

async function graphileWorker({ connectionString, schema, workers }, batching = {}) {
  const { Logger, makeWorkerUtils, run } = await import("graphile-worker");
  // By default it logs a line for every job.
  const logger = new Logger(() => (level, message) => level === "error" && console.error(message));
  const preset = { worker: { connectionString, schema, concurrentJobs: workers, maxPoolSize: workers + 1, ...batching } };
  const utils = await makeWorkerUtils({ preset, logger });
  await utils.migrate();

  return {
    enqueue: (job) => utils.addJob(QUEUE, job),
    enqueueAll: (jobs) => utils.addJobs(jobs.map((payload) => ({ identifier: QUEUE, payload }))),
    async work(handler) {
      // A copy, since the library keeps what it has worked out for an object.
      const runner = await run({ preset: structuredClone(preset), logger, noHandleSignals: true, crontab: "", taskList: { [QUEUE]: handler } });
      return () => runner.stop();
    },
    unfinished: `SELECT EXISTS (SELECT FROM ${schema}._private_jobs)`,
    tuneForLatency: () => (preset.worker.concurrentJobs = 1),
    close: () => utils.release(),
  };
}

export const peers = new Map([
  ["pg-boss", pgBoss],
  ["graphile-worker", graphileWorker],
  // The settings of https://worker.graphile.org/docs/performance. A crash strands the prefetched jobs for hours.
  [
    "graphile-worker-batched",
    (options) => graphileWorker(options, { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 }),
  ],
]);
