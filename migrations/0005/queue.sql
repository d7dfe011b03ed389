-- Times from which an endpoint's queues are judged afresh, so that what came before is no stall.
CREATE TABLE endpoint_clocks (
    endpoint_id TEXT PRIMARY KEY REFERENCES endpoints ON DELETE CASCADE,
    restarted_at INTEGER,   -- its limits or its lifetime changed
    budget_opens_at INTEGER -- a spent budget has room again, which may lie ahead
) WITHOUT ROWID;
INSERT INTO endpoint_clocks (endpoint_id, restarted_at, budget_opens_at)
    SELECT endpoint_id,
           max(CASE WHEN name = 'clock *' THEN at END),
           max(CASE WHEN name = 'budget opens' THEN at END)
    FROM marks
    WHERE name IN ('clock *', 'budget opens')
    GROUP BY endpoint_id;

-- The same for one queue: when old todos last became claimable in it.
CREATE TABLE queue_clocks (
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    queue TEXT NOT NULL,
    restarted_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, queue)
) WITHOUT ROWID;
INSERT INTO queue_clocks (endpoint_id, queue, restarted_at)
    SELECT endpoint_id, substr(name, 7), at
    FROM marks
    WHERE name LIKE 'clock %' AND name <> 'clock *';

-- When an endpoint's grant last gained a verb.
CREATE TABLE grant_widenings (
    endpoint_id TEXT PRIMARY KEY REFERENCES endpoints ON DELETE CASCADE,
    widened_at INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO grant_widenings (endpoint_id, widened_at)
    SELECT endpoint_id, at FROM marks WHERE name = 'granted';

-- When the operator last dismissed an endpoint's findings of one kind.
CREATE TABLE dismissals (
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    kind TEXT NOT NULL,
    dismissed_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, kind)
) WITHOUT ROWID;
INSERT INTO dismissals (endpoint_id, kind, dismissed_at)
    SELECT endpoint_id, substr(name, 11), at FROM marks WHERE name LIKE 'dismissed %';

-- A live todo is in exactly one of these two indexes: it is pending, or it waits for a time.
-- `state` in the first, and `<>` in the second, keep planners from preferring a list's index.
DROP INDEX todos_ready;
DROP INDEX todos_due;
CREATE INDEX todos_pending ON todos (endpoint_id, queue, state, ready_at, id) WHERE state = 'pending';
CREATE INDEX todos_due ON todos (endpoint_id, ready_at, id) WHERE state <> 'pending' AND ready_at IS NOT NULL;

-- The indexes of lists. Each spells the id in its own way, so that a list's ORDER BY can be served
-- by no other. Given a plain `id`, PostgreSQL may walk the primary key through everyone's todos.
DROP INDEX todos_by_endpoint;
CREATE INDEX todos_by_endpoint ON todos (endpoint_id, state, (id || ''), queue);
CREATE INDEX todos_by_queue ON todos (endpoint_id, queue, state, ('' || id));

-- Apart from todos, so that a claim reads none but those that it shows.
CREATE TABLE attempt_results (
    todo_id TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    result TEXT NOT NULL, -- JSON
    PRIMARY KEY (todo_id, seq)
);
