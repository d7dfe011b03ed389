CREATE TABLE hooks (
    id TEXT PRIMARY KEY,
    endpoint_id TEXT NOT NULL REFERENCES endpoints
);
CREATE INDEX hooks_by_endpoint ON hooks (endpoint_id);
