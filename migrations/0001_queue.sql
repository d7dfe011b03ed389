-- Times are milliseconds since 1970. Flags are 0 or 1.

CREATE TABLE owners (
    id TEXT PRIMARY KEY,
    suspended INTEGER NOT NULL DEFAULT 0
);
INSERT INTO owners (id) VALUES ('own_local');

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES owners,
    name TEXT NOT NULL,
    UNIQUE (owner_id, name)
);

CREATE TABLE endpoints (
    id TEXT PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES owners,
    agent_id TEXT NOT NULL REFERENCES agents,
    agent_name TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    terms TEXT NOT NULL,  -- JSON: queues, grant, ceiling, lifetime, flow settings
    pauses TEXT NOT NULL, -- JSON: paused queue to reason
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
);
CREATE INDEX endpoints_by_name ON endpoints (owner_id, agent_name);

-- Every kind of credential. One works while it and its ancestors exist and have not expired.
CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES owners,
    endpoint_id TEXT REFERENCES endpoints,
    parent_id TEXT REFERENCES credentials ON DELETE CASCADE,
    name TEXT,
    verb_limit TEXT,      -- JSON; null follows the endpoint's grant
    todo_id TEXT,
    attempt_seq INTEGER,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
);
CREATE INDEX credentials_by_endpoint ON credentials (endpoint_id, kind);
CREATE INDEX credentials_by_parent ON credentials (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX credentials_by_expiry ON credentials (expires_at) WHERE expires_at IS NOT NULL;

-- A delivery, a push or a hand-off. It outlives its webhook.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id TEXT NOT NULL,
    webhook_id TEXT,
    duplicate_key BLOB,
    source TEXT NOT NULL,
    event_type TEXT,
    title TEXT NOT NULL,
    trust_mode TEXT NOT NULL,
    verify_detail TEXT,   -- null unless a signature was checked
    external_id TEXT,
    content_type TEXT,
    source_ip TEXT,
    payload_size INTEGER NOT NULL,
    received_at INTEGER NOT NULL,
    disposition TEXT NOT NULL,
    routing TEXT          -- JSON
);
CREATE UNIQUE INDEX events_by_duplicate_key ON events (duplicate_key) WHERE duplicate_key IS NOT NULL;
CREATE INDEX events_by_owner ON events (owner_id, id);
CREATE INDEX events_by_webhook ON events (webhook_id, id);

CREATE TABLE bodies (
    event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    headers TEXT NOT NULL, -- JSON, redacted
    bytes BLOB NOT NULL,
    is_payload INTEGER NOT NULL DEFAULT 0 -- the bytes are known to be compact JSON that may be shown as it is
);

CREATE TABLE todos (
    id TEXT PRIMARY KEY,
    endpoint_id TEXT NOT NULL,
    queue TEXT NOT NULL,
    event_id INTEGER NOT NULL REFERENCES events,
    about TEXT NOT NULL,    -- JSON: what never changes, such as source and kind
    title TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL,    -- pending, claimed, retrying, done, dead
    ready_at INTEGER,       -- when it can next be claimed: since when, the lease's end, or the retry
    ended_at INTEGER,
    attempt INTEGER NOT NULL,
    attempts_total INTEGER NOT NULL,
    attempts TEXT NOT NULL, -- JSON, oldest first
    result TEXT
);
CREATE INDEX todos_ready ON todos (endpoint_id, queue, ready_at, id) WHERE ready_at IS NOT NULL;
CREATE INDEX todos_due ON todos (ready_at) WHERE state IN ('claimed', 'retrying');
CREATE INDEX todos_by_endpoint ON todos (endpoint_id, state, id, queue);
CREATE INDEX todos_dead ON todos (endpoint_id, queue, created_at, ended_at) WHERE state = 'dead';
CREATE INDEX todos_finished ON todos (ended_at) WHERE state = 'done';
CREATE INDEX todos_by_event ON todos (event_id);

-- Apart from todos, so that ringing never locks a row that a claim wants.
CREATE TABLE rings (
    todo_id TEXT PRIMARY KEY REFERENCES todos ON DELETE CASCADE,
    ready_at INTEGER NOT NULL,
    count INTEGER NOT NULL,
    next_at INTEGER NOT NULL
) WITHOUT ROWID;

-- The claims of endpoints that have a budget, while they count against it.
CREATE TABLE budget_claims (
    endpoint_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, number)
) WITHOUT ROWID;

CREATE TABLE counters (
    subject TEXT NOT NULL,
    stat TEXT NOT NULL,
    name TEXT NOT NULL,
    period INTEGER NOT NULL, -- the start of the hour or day; 0 for all time
    count INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (subject, stat, name, period)
) WITHOUT ROWID;
CREATE INDEX counters_by_hour ON counters (period) WHERE stat IN ('created', 'completed');

CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id TEXT NOT NULL,
    endpoint_id TEXT,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    todo_id TEXT,
    count INTEGER,
    value_before TEXT,
    value_after TEXT,
    fold_key BLOB UNIQUE -- repeats of a refusal share one row
);
CREATE INDEX history_by_owner ON history (owner_id, id);
CREATE INDEX history_by_endpoint ON history (endpoint_id, id);

-- Moments from which a lane is judged afresh: a queue resumed, a finding dismissed.
CREATE TABLE marks (
    endpoint_id TEXT NOT NULL,
    name TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, name)
) WITHOUT ROWID;
