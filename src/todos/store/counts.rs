//! Counting todos.

use crate::{
    access::Endpoint,
    base::{EndpointId, Result, Time},
    db::{Reader, record, sql},
};

record! {
    #[derive(Debug, Clone)]
    pub struct QueueCount in "todos" {
        /// `|| ''` keeps the planner on `todos_by_endpoint`, where it can pass over other states.
        pub queue: String = "queue || ''",
        pub count: i64 = "count(*)",
    }
}

record! {
    /// The live todos of one queue. One that is due counts as ready.
    pub struct LiveCount in "live" {
        pub endpoint_id: EndpointId,
        pub queue: String,
        pub ready: i64,
        pub delayed: i64,
        pub waiting: i64,
        pub claimed: i64,
        pub retrying: i64,
        pub oldest_ready_at: Option<Time>,
        /// Since when the oldest todo that is neither delayed nor waiting could have been worked.
        pub workable_since: Option<Time> =
            "(SELECT COALESCE(not_before, created_at) FROM todos WHERE id = live.oldest_id)",
        pub last_claim_at: Option<Time> = "
            (SELECT last_at FROM counters
             WHERE subject = live.endpoint_id AND stat = 'claimed' AND name = live.queue
             ORDER BY period DESC LIMIT 1)",
        pub last_completion_at: Option<Time> = "
            (SELECT last_at FROM counters
             WHERE subject = live.endpoint_id AND stat = 'completed' AND name = live.queue
             ORDER BY period DESC LIMIT 1)",
    }
}

record! {
    /// The dead letters of one queue, with the last run of them whose lives overlapped.
    pub struct DeadCount in "dead" {
        pub endpoint_id: EndpointId,
        pub queue: String,
        pub count: i64 = "count(*)",
        pub run_began_at: Time =
            "max(CASE WHEN earlier_end >= began_at THEN NULL ELSE began_at END)",
        pub run_ended_at: Time = "max(ended_at)",
    }
}

/// Counts an endpoint's live todos and dead letters, for each queue that has any.
pub async fn count_unfinished(reader: &Reader, endpoint: &EndpointId) -> Result<Vec<QueueCount>> {
    let count = sql!(
        "SELECT {} FROM todos
         WHERE endpoint_id = $1
           AND state IN ('pending', 'claimed', 'retrying', 'delayed', 'waiting', 'dead')
         GROUP BY 1",
        QueueCount::COLUMNS
    );
    reader.all(count, &[endpoint]).await
}

/// Counts a queue's todos that are neither done nor dead letters.
pub async fn count_live(reader: &Reader, endpoint: &EndpointId, queue: &str) -> Result<i64> {
    let count = "
        SELECT count(*) FROM todos
        WHERE endpoint_id = $1 AND queue = $2
          AND state IN ('pending', 'claimed', 'retrying', 'delayed', 'waiting')";
    reader.one(count, &[endpoint, &queue]).await
}

/// Counts the todos that are stored as claimed, whether or not their leases have lapsed.
pub async fn count_claimed(reader: &Reader, endpoint: &EndpointId) -> Result<i64> {
    let count = "SELECT count(*) FROM todos WHERE endpoint_id = $1 AND state = 'claimed'";
    reader.one(count, &[endpoint]).await
}

/// Whether the installation has more than `limit` unfinished todos. It reads little more than that.
pub async fn has_more_unfinished_than(reader: &Reader, limit: i64) -> Result<bool> {
    let count = "
        SELECT count(*)
        FROM (SELECT 1 FROM todos WHERE state = 'pending'
              UNION ALL SELECT 1 FROM todos WHERE state <> 'pending' AND ready_at IS NOT NULL
              UNION ALL SELECT 1 FROM todos WHERE state = 'waiting'
              UNION ALL SELECT 1 FROM todos WHERE state = 'dead'
              LIMIT $1) AS unfinished";
    let count: i64 = reader.one(count, &[&(limit + 1)]).await?;
    Ok(count > limit)
}

/// Counts every queue's live todos at one instant. They are read from their indexes alone.
pub async fn live_by_queue(reader: &Reader, now: Time) -> Result<Vec<LiveCount>> {
    // `|| ''` leaves the planner only `todos_due` and `todos_in_line`.
    let count = sql!(
        "SELECT {}
         FROM (SELECT endpoint_id, queue,
                      CAST(sum(ready) AS BIGINT) AS ready,
                      CAST(sum(delayed) AS BIGINT) AS delayed,
                      CAST(sum(waiting) AS BIGINT) AS waiting,
                      CAST(sum(claimed) AS BIGINT) AS claimed,
                      CAST(sum(retrying) AS BIGINT) AS retrying,
                      min(oldest_ready_at) AS oldest_ready_at,
                      min(oldest_id) AS oldest_id
               FROM (SELECT endpoint_id, queue, count(*) AS ready,
                            0 AS claimed, 0 AS retrying, 0 AS delayed, 0 AS waiting,
                            min(ready_at) AS oldest_ready_at, min(id) AS oldest_id
                     FROM todos WHERE state = 'pending'
                     GROUP BY endpoint_id, queue
                     UNION ALL
                     SELECT endpoint_id || '', queue,
                            count(*) FILTER (WHERE ready_at <= $1),
                            count(*) FILTER (WHERE ready_at > $1 AND state = 'claimed'),
                            count(*) FILTER (WHERE ready_at > $1 AND state = 'retrying'),
                            count(*) FILTER (WHERE ready_at > $1 AND state = 'delayed'), 0,
                            min(ready_at) FILTER (WHERE ready_at <= $1),
                            min(id) FILTER (WHERE ready_at <= $1 OR state <> 'delayed')
                     FROM todos WHERE state <> 'pending' AND ready_at IS NOT NULL
                     GROUP BY 1, 2
                     UNION ALL
                     SELECT endpoint_id || '', queue, 0, 0, 0, 0, count(*), NULL, NULL
                     FROM todos WHERE state = 'waiting'
                     GROUP BY 1, 2) AS parts
               GROUP BY endpoint_id, queue) AS live",
        LiveCount::COLUMNS
    );
    reader.all(count, &[&now]).await
}

pub async fn dead_by_queue(reader: &Reader) -> Result<Vec<DeadCount>> {
    let count = sql!(
        "SELECT {}
         FROM (SELECT endpoint_id, queue, COALESCE(not_before, created_at) AS began_at, ended_at,
                      max(ended_at) OVER (
                          PARTITION BY endpoint_id, queue ORDER BY created_at
                          ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                      ) AS earlier_end
               FROM todos WHERE state = 'dead') AS dead
         GROUP BY endpoint_id, queue",
        DeadCount::COLUMNS
    );
    reader.all(count, &[]).await
}

/// Every owner's endpoints that have live todos and are not revoked.
pub async fn endpoints_with_live_todos(reader: &Reader) -> Result<Vec<Endpoint>> {
    // With `EXISTS`, PostgreSQL may read every live todo instead of probing each endpoint.
    let with_live_todos = sql!(
        "SELECT {} FROM endpoints
         WHERE revoked_at IS NULL
           AND (SELECT 1 FROM todos
                WHERE endpoint_id = endpoints.id
          AND state IN ('pending', 'claimed', 'retrying', 'delayed', 'waiting')
                LIMIT 1) = 1",
        Endpoint::COLUMNS
    );
    reader.all(with_live_todos, &[]).await
}
