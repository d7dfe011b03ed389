-- People, and the clients that act for them. Every secret here is a hash.

-- Those who have signed in with OpenID Connect.
CREATE TABLE people (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    owner_id TEXT NOT NULL UNIQUE REFERENCES owners,
    email TEXT, -- in lower case; null unless the issuer has verified it
    PRIMARY KEY (issuer, subject)
);

-- Browsers that are away at the issuer.
CREATE TABLE sign_ins (
    hash BLOB PRIMARY KEY,
    return_to TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);

CREATE TABLE login_links (
    hash BLOB PRIMARY KEY,
    credential_id TEXT NOT NULL, -- what asked for it; the link is void once that is gone
    expires_at INTEGER NOT NULL
);

CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    redirect_uris TEXT NOT NULL, -- JSON
    expires_at INTEGER NOT NULL
);
CREATE INDEX oauth_clients_by_expiry ON oauth_clients (expires_at);

-- The OAuth side of a credential of kind `consent`.
CREATE TABLE consents (
    id TEXT PRIMARY KEY REFERENCES credentials ON DELETE CASCADE,
    client_id TEXT NOT NULL REFERENCES oauth_clients,
    code_hash BLOB NOT NULL UNIQUE, -- kept after use, so that a replay is recognised
    challenge TEXT,                 -- null for a device
    redirect_uri TEXT,              -- null for a device
    refreshed_at INTEGER,           -- null until the code is used
    lapses_at INTEGER NOT NULL      -- unless the client comes back for tokens
);
CREATE INDEX consents_by_client ON consents (client_id);
CREATE INDEX consents_by_lapse ON consents (lapses_at);

CREATE TABLE refresh_tokens (
    hash BLOB PRIMARY KEY,
    consent_id TEXT NOT NULL REFERENCES consents ON DELETE CASCADE,
    used_at INTEGER,
    expires_at INTEGER NOT NULL
);
CREATE INDEX refresh_tokens_by_consent ON refresh_tokens (consent_id, expires_at);

-- Devices that wait for a person. Approval turns the row into a consent.
CREATE TABLE device_requests (
    hash BLOB PRIMARY KEY,
    user_code_hash BLOB NOT NULL UNIQUE,
    client_id TEXT NOT NULL,
    slug TEXT, -- null asks for the operator API
    denied INTEGER NOT NULL,
    polled_at INTEGER,
    expires_at INTEGER NOT NULL
);
CREATE INDEX device_requests_by_expiry ON device_requests (expires_at);
