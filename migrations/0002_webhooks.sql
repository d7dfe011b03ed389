CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    endpoint_id TEXT NOT NULL REFERENCES endpoints,
    source TEXT NOT NULL,
    target_queue TEXT NOT NULL,
    token_hash BLOB NOT NULL UNIQUE,
    sealed_token BLOB NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX webhooks_by_endpoint ON webhooks (endpoint_id);

-- Deliveries in quarantine. Releasing or discarding one removes its row.
CREATE TABLE holds (
    event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    webhook_id TEXT NOT NULL,
    reason TEXT NOT NULL -- untrusted_actor, rule_fault, rule_action, unroutable
);
