-- A version grows by one with each change, so that an edit can tell whether it is out of date.
ALTER TABLE endpoints ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE webhooks ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- The last batch of counts that each running node stored, so that a repeat adds nothing.
CREATE TABLE counter_flushes (
    node_id TEXT PRIMARY KEY,
    batch INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;
