-- A version grows by one with each change, so that an edit can tell whether it is out of date.
ALTER TABLE endpoints ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE webhooks ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- The last batch of counts that each running node stored, so that a repeat adds nothing.
CREATE TABLE counter_flushes (
    node_id TEXT PRIMARY KEY,
    batch INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;

-- Entries that an agent caused are forgotten when old. Those from before this column are kept.
ALTER TABLE history ADD COLUMN by_agent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX history_of_agents ON history (at) WHERE by_agent = 1;
CREATE INDEX history_by_owner_and_action ON history (owner_id, action, id);
CREATE INDEX history_by_endpoint_and_action ON history (endpoint_id, action, id);
CREATE INDEX history_by_todo ON history (todo_id, id) WHERE todo_id IS NOT NULL AND action <> 'push';

CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    name TEXT NOT NULL,
    timing TEXT NOT NULL,  -- JSON: a cron line and its zone, or an interval
    title TEXT NOT NULL,
    queue TEXT NOT NULL,
    payload BLOB NOT NULL, -- JSON; empty if none was given
    created_at INTEGER NOT NULL,
    next_at INTEGER NOT NULL,
    last_at INTEGER,
    skipped INTEGER NOT NULL DEFAULT 0,
    UNIQUE (endpoint_id, name)
);
CREATE INDEX schedules_due ON schedules (next_at);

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
    topic TEXT NOT NULL DEFAULT '', -- which of them; empty for all
    dismissed_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, kind, topic)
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

-- JSON: how the sender of an `hmac` webhook signs. Null on every other source.
ALTER TABLE webhooks ADD COLUMN hmac TEXT;

-- When the rules last changed. Null if they never have.
ALTER TABLE webhooks ADD COLUMN rules_saved_at INTEGER;
UPDATE webhooks SET rules_saved_at = (
    SELECT max(marks.at) FROM marks WHERE marks.name = 'rules ' || webhooks.id
);

-- Lists order their rows by `id + 0`, which only these indexes give. By a bare id, PostgreSQL may
-- walk back through the primary key, past everyone's rows, to find the few of a quiet webhook.
DROP INDEX events_by_owner;
CREATE INDEX events_by_owner ON events (owner_id, (id + 0));
DROP INDEX events_by_webhook;
CREATE INDEX events_by_webhook ON events (webhook_id, (id + 0));

-- With the owner here, a page of the quarantine reads only the rows that it shows.
ALTER TABLE holds ADD COLUMN owner_id TEXT;
UPDATE holds SET owner_id = (SELECT owner_id FROM events WHERE events.id = holds.event_id);
CREATE INDEX holds_by_owner ON holds (owner_id, (event_id + 0));
CREATE INDEX holds_by_owner_and_reason ON holds (owner_id, reason, (event_id + 0));
CREATE INDEX holds_by_webhook_alone ON holds (webhook_id, (event_id + 0));
DROP INDEX holds_by_webhook;
CREATE INDEX holds_by_webhook ON holds (webhook_id, reason, (event_id + 0));

-- Strangers' deliveries to a webhook are numbered in order, so the oldest are found without a count.
ALTER TABLE holds ADD COLUMN stranger_number INTEGER;
UPDATE holds SET stranger_number = numbered.number
FROM (
    SELECT event_id, row_number() OVER (PARTITION BY webhook_id ORDER BY event_id) AS number
    FROM holds
    WHERE reason = 'untrusted_actor'
) AS numbered
WHERE numbered.event_id = holds.event_id;
CREATE INDEX holds_by_stranger_number ON holds (webhook_id, stranger_number)
    WHERE stranger_number IS NOT NULL;

-- What the event is about, such as a pull request. Null if it has no subject.
ALTER TABLE events ADD COLUMN subject TEXT;
CREATE INDEX events_by_subject ON events (owner_id, subject, (id + 0)) WHERE subject IS NOT NULL;

-- How often an event that has a subject came again, so that its story can say so.
ALTER TABLE events ADD COLUMN duplicates INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN last_duplicate_at INTEGER;

-- The key is that of `"once": "subject"`, which a rule that cancels frees again.
ALTER TABLE once_keys ADD COLUMN is_for_subject INTEGER NOT NULL DEFAULT 0;

-- Each kind of mark has been copied to a table or column of its own.
DROP TABLE marks;

-- The shape of a hook's notices: ours, or that of a chat tool.
ALTER TABLE hooks ADD COLUMN format TEXT NOT NULL DEFAULT 'standard';

-- Messages that wait to be sent. A row goes once it is delivered or given up.
CREATE TABLE outbox (
    id TEXT PRIMARY KEY,
    destination TEXT NOT NULL, -- the id of what it is sent to
    body TEXT NOT NULL,
    tag TEXT,                  -- marks messages that their writer wants to count
    created_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER NOT NULL    -- the next attempt, or the end of a node's lease
);
CREATE INDEX outbox_due ON outbox (destination, due_at, id);
CREATE INDEX outbox_by_tag ON outbox (destination, tag) WHERE tag IS NOT NULL;

INSERT INTO outbox (id, destination, body, tag, created_at, attempts, due_at)
SELECT id, hook_id, body, requeued_on, created_at, attempts, due_at FROM notices;
DROP TABLE notices;
