CREATE TABLE hooks (
    id TEXT PRIMARY KEY,
    endpoint_id TEXT NOT NULL REFERENCES endpoints,
    sealed_url BLOB NOT NULL, -- a chat service's URL is a credential
    origin TEXT NOT NULL,     -- the part of it that may be shown
    queues TEXT NOT NULL,     -- JSON; empty is all
    topics TEXT NOT NULL,     -- JSON
    sealed_secret BLOB NOT NULL,
    sealed_previous BLOB,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    rotated_at INTEGER,
    disabled_reason TEXT,
    consecutive_failures INTEGER NOT NULL DEFAULT 0,
    last_status INTEGER,
    last_error TEXT,
    last_attempt_at INTEGER
);
CREATE INDEX hooks_by_endpoint ON hooks (endpoint_id);

-- The outbox. A row goes once its notice is delivered or given up.
CREATE TABLE notices (
    id TEXT PRIMARY KEY,
    hook_id TEXT NOT NULL REFERENCES hooks ON DELETE CASCADE,
    body TEXT NOT NULL,
    requeued_on TEXT,         -- the queue, when a todo is ready again
    created_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER NOT NULL   -- the next attempt, or the end of a sender's lease
);
CREATE INDEX notices_due ON notices (hook_id, due_at, id);
CREATE INDEX notices_of_requeues ON notices (hook_id, requeued_on) WHERE requeued_on IS NOT NULL;

-- How often a hook has heard of a trouble, and when it may hear again.
CREATE TABLE troubles (
    hook_id TEXT NOT NULL REFERENCES hooks ON DELETE CASCADE,
    topic TEXT NOT NULL,
    subject TEXT NOT NULL,
    told INTEGER NOT NULL,
    next_at INTEGER NOT NULL,
    PRIMARY KEY (hook_id, topic, subject)
) WITHOUT ROWID;
