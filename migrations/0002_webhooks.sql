CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES owners,
    endpoint_id TEXT NOT NULL REFERENCES endpoints,
    source TEXT NOT NULL,
    target_queue TEXT NOT NULL,
    secret_origin TEXT NOT NULL, -- minted, provider, none
    trust TEXT,                  -- JSON; null on a source that has no trust gate
    rules TEXT NOT NULL,         -- JSON: rules, default action, params
    made_by TEXT NOT NULL,
    in_ceiling INTEGER NOT NULL, -- its endpoint made it
    created_at INTEGER NOT NULL,
    rotated_at INTEGER
);
CREATE INDEX webhooks_by_endpoint ON webhooks (endpoint_id);
CREATE INDEX webhooks_by_owner ON webhooks (owner_id, id);

-- An ingest URL and the signing secret that goes with it. Only a webhook's current pair has no expiry.
CREATE TABLE ingest_keys (
    token_hash BLOB PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    sealed_token BLOB NOT NULL,
    sealed_secret BLOB,
    expires_at INTEGER
);
CREATE INDEX ingest_keys_by_webhook ON ingest_keys (webhook_id);

-- The endpoints that a webhook feeds beside its own.
CREATE TABLE routes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    endpoint_id TEXT NOT NULL REFERENCES endpoints,
    made_by TEXT NOT NULL,
    granted_at INTEGER NOT NULL,
    UNIQUE (webhook_id, endpoint_id)
);
CREATE INDEX routes_by_endpoint ON routes (endpoint_id);

-- Subjects that a `once` action has made its todos for.
CREATE TABLE once_keys (
    hash BLOB PRIMARY KEY,
    event_id INTEGER NOT NULL REFERENCES events ON DELETE CASCADE
);
CREATE INDEX once_keys_by_event ON once_keys (event_id);

-- Deliveries in quarantine. Releasing or discarding one removes its row.
CREATE TABLE holds (
    event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    webhook_id TEXT NOT NULL,
    reason TEXT NOT NULL, -- untrusted_actor, rule_fault, rule_action, unroutable
    -- Where a release goes once the webhook has been deleted; null until then.
    endpoint_id TEXT,
    queue TEXT
);
CREATE INDEX holds_by_webhook ON holds (webhook_id, reason, event_id);
