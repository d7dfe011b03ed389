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
