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
