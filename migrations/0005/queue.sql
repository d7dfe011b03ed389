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

-- Two more states: `delayed` waits for its `ready_at`, and `waiting` for the todos ahead of it in
-- its subject's line. A waiting todo has no `ready_at`.
ALTER TABLE todos ADD COLUMN subject TEXT;
ALTER TABLE todos ADD COLUMN priority INTEGER NOT NULL DEFAULT 1; -- 0 high, 1 normal, 2 low
ALTER TABLE todos ADD COLUMN webhook_id TEXT; -- what it stems from, through any hand-offs
ALTER TABLE todos ADD COLUMN rule_id TEXT;
ALTER TABLE todos ADD COLUMN succession TEXT; -- JSON: its age, and the todos that it replaced
ALTER TABLE todos ADD COLUMN not_before INTEGER;
ALTER TABLE todos ADD COLUMN place_in_line INTEGER;
ALTER TABLE todos ADD COLUMN canceled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE todos ADD COLUMN superseded_by TEXT;
UPDATE todos SET canceled = 1
    WHERE state = 'done' AND result = '{"canceled":true}'
      AND attempts NOT LIKE '%"outcome":"completed"%';

-- A live todo is in exactly one of these three: it is pending, or waits for a time, or waits in line.
-- `state` in the first, and `<>` in the second, keep planners from preferring a list's index.
DROP INDEX todos_ready;
DROP INDEX todos_due;
CREATE INDEX todos_pending ON todos (endpoint_id, queue, state, priority, ready_at, id)
    WHERE state = 'pending';
CREATE INDEX todos_due ON todos (endpoint_id, ready_at, id, queue, state)
    WHERE state <> 'pending' AND ready_at IS NOT NULL;
CREATE INDEX todos_in_line ON todos (endpoint_id, state, subject, place_in_line, id, queue)
    WHERE state = 'waiting';

DROP INDEX todos_dead;
CREATE INDEX todos_dead ON todos (endpoint_id, queue, created_at, not_before, ended_at, state)
    WHERE state = 'dead';

-- The indexes of lists. Each spells the id in its own way, so that a list's ORDER BY can be served
-- by no other. Given a plain `id`, PostgreSQL may walk the primary key through everyone's todos.
DROP INDEX todos_by_endpoint;
CREATE INDEX todos_by_endpoint ON todos (endpoint_id, state, (id || ''), queue);
CREATE INDEX todos_by_queue ON todos (endpoint_id, queue, state, ('' || id));
CREATE INDEX todos_by_subject ON todos (subject, state, (endpoint_id || ''), (id || ''))
    WHERE subject IS NOT NULL;

-- Apart from todos, so that a claim reads none but those that it shows.
CREATE TABLE attempt_results (
    todo_id TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    result TEXT NOT NULL, -- JSON
    PRIMARY KEY (todo_id, seq)
);
