-- {"key":"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a","operator_token":"sbo_e4bbf8cb180db967","oauth_token":"sba_c4334ab3dca7af203301ba1ac2b1b6f63df7f2525c939c37285ae93bec6d59ff","lease":{"id":"td_66383f71e791992ea9bfd5f","lease_token":"lt_3d1177012f79e2eff52e4c6c47ebfa22"},"lane":{"token":"sbk_07d1a07dff55276195c08b1a11e4846bb0b4ca14f8523f53dfa9ad831c7787c9","mcp_url":"http://127.0.0.1:36279/mcp/lane-7a0f50202e629f56-501e6b70","webhook":{"ingest_url":"http://127.0.0.1:36279/webhooks/w/a54419693f9c49ba1ab9170e458a3b72"}},"answers":{"/endpoints":[{"id":"ep_66383f71e0203e1534fa644","slug":"lane-7a0f50202e629f56-501e6b70","agent_name":"lane 7a0f50202e629f56","state":"active","queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"effective_lease_ttl_seconds":300,"created_at":"2026-12-26T06:58:18.068Z","last_seen_at":"2026-12-26T06:58:18.100Z"},{"id":"ep_66383f71e122e4ee5469000","slug":"lane-690b038623bb92e3-b6b6b2a8","agent_name":"lane 690b038623bb92e3","state":"active","queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["lane-7a0f50202e629f56-501e6b70"],"expires_at":"2027-01-02T06:58:18.114Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"effective_lease_ttl_seconds":300,"created_at":"2026-12-26T06:58:18.072Z","last_seen_at":"2026-12-26T06:58:18.111Z"}],"/history":{"entries":[{"id":10,"at":"2026-12-26T06:58:18.136Z","actor":"operator:cr_66383f71ef3018ce6f8eaa9","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"approve_client","after":{"id":"cr_66383f71f0a0c41d443e806","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}},{"id":9,"at":"2026-12-26T06:58:18.130Z","actor":"operator:cr_66383f71ef3018ce6f8eaa9","endpoint":null,"action":"sign_in","after":{"link_from":"cr_2ec125b7fbce01cd"}},{"id":8,"at":"2026-12-26T06:58:18.124Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"add_webhook_route","after":{"webhook_id":"wh_66383f71e20f09f8dbf8993","target_endpoint_id":"ep_66383f71e122e4ee5469000","target_slug":"lane-690b038623bb92e3-b6b6b2a8"}},{"id":7,"at":"2026-12-26T06:58:18.115Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-690b038623bb92e3-b6b6b2a8","action":"edit","before":{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null},"after":{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-02T06:58:18.114Z","handoff_to":["lane-7a0f50202e629f56-501e6b70"],"max_in_flight":3}},{"id":6,"at":"2026-12-26T06:58:18.106Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":null,"action":"create_token","after":{"id":"cr_66383f71e9500818e6b1901","name":"e709ebfadcd7eaaf","kind":"operator","created_at":"2026-12-26T06:58:18.106Z"}},{"id":5,"at":"2026-12-26T06:58:18.104Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"create_notify_hook","after":{"hook_id":"hk_66383f71e8d9f6a9369a4bf","origin":"http://127.0.0.1:41345","queues":[],"types":["todo.ready","todo.dead_lettered"]}},{"id":4,"at":"2026-12-26T06:58:18.090Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"set_webhook_rules","before":{"rules":[],"params":{},"webhook_id":"wh_66383f71e20f09f8dbf8993"},"after":{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_66383f71e20f09f8dbf8993"}},{"id":3,"at":"2026-12-26T06:58:18.077Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"create_webhook","after":{"webhook_id":"wh_66383f71e20f09f8dbf8993","source_type":"github","target_queue":"fc2959ba8b061385","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}},{"id":2,"at":"2026-12-26T06:58:18.073Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-690b038623bb92e3-b6b6b2a8","action":"vend","after":{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}},{"id":1,"at":"2026-12-26T06:58:18.069Z","actor":"operator:cr_2ec125b7fbce01cd","endpoint":"lane-7a0f50202e629f56-501e6b70","action":"vend","after":{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}}]},"/todos/td_66383f71e791992ea9bfd5f":{"id":"td_66383f71e791992ea9bfd5f","queue":"fc2959ba8b061385","source":"generic","kind":"webhook","title":"e709ebfadcd7eaaf","state":"claimed","owner":"agent:ag_66383f71e021ec1ccc657b6","attempt":1,"max_attempts":5,"lease_expires_at":"2026-12-26T07:03:18.101Z","next_retry_at":null,"dead_letter":false,"created_at":"2026-12-26T06:58:18.098Z","payload_size":28,"payload":{"title":"e709ebfadcd7eaaf"},"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"fc2959ba8b061385"}},"endpoint_id":"ep_66383f71e0203e1534fa644","event_id":2,"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_66383f71e02f28cf18f36dc","claimed_at":"2026-12-26T06:58:18.101Z","outcome":null,"disposition":null,"died":false,"attempt_seq":1,"state":null}],"attempts_total":1,"attempts_pruned":0},"/webhooks":{"webhooks":[{"webhook_id":"wh_66383f71e20f09f8dbf8993","endpoint_id":"ep_66383f71e0203e1534fa644","endpoint_slug":"lane-7a0f50202e629f56-501e6b70","source_type":"github","target_queue":"fc2959ba8b061385","trust_mode":"signed","secret_origin":"minted","secret_set":true,"trusted_actors":{"logins":[],"match":"sender"},"allow_all":false,"rule_count":1,"quarantined":1,"created_at":"2026-12-26T06:58:18.076Z","last_delivery_at":"2026-12-26T06:58:18.096Z","warning":"Nobody is trusted, so deliveries are held in quarantine: `switchboard webhook trust wh_66383f71e20f09f8dbf8993 NAME`."},{"webhook_id":"wh_66383f71e131d67d42bb04e","endpoint_id":"ep_66383f71e122e4ee5469000","endpoint_slug":"lane-690b038623bb92e3-b6b6b2a8","source_type":"generic","target_queue":"fc2959ba8b061385","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-26T06:58:18.072Z","last_delivery_at":"2026-12-26T06:58:18.108Z"},{"webhook_id":"wh_66383f71e036702b1fa294d","endpoint_id":"ep_66383f71e0203e1534fa644","endpoint_slug":"lane-7a0f50202e629f56-501e6b70","source_type":"generic","target_queue":"fc2959ba8b061385","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-26T06:58:18.068Z","last_delivery_at":"2026-12-26T06:58:18.098Z"}]},"/webhooks/wh_66383f71e20f09f8dbf8993/rules":{"webhook_id":"wh_66383f71e20f09f8dbf8993","source_type":"github","target_queue":"fc2959ba8b061385","rules":[{"id":"first","expr":"false","action":{"drop":true},"matches":0}],"params":{},"grant":{"queues":["fc2959ba8b061385"],"endpoints":["ep_66383f71e0203e1534fa644","ep_66383f71e122e4ee5469000"]}},"/events/1":{"id":1,"provider":"github","event_type":"push","title":"github push","trust_mode":"signed","verified":true,"payload_size":85,"received_at":"2026-12-26T06:58:18.096Z","webhook_id":"wh_66383f71e20f09f8dbf8993","routing":{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false}},"disposition":"quarantined","verify_detail":"hmac-sha256 of the body","source_ip":"2001:db8::a5b:5871","held":"untrusted_actor","todos":[],"headers":{"accept":"*/*","content-length":"85","host":"127.0.0.1:36279","x-forwarded-for":"2001:db8::0a5b:5871","x-github-event":"push","x-hub-signature-256":"«redacted»"},"payload":"{\"sender\":{\"login\":\"stranger\"},\"title\":\"e709ebfadcd7eaaf\",\"words\":\"34020932dc2c233f\"}"},"/quarantine":{"items":[{"event_id":1,"webhook_id":"wh_66383f71e20f09f8dbf8993","reason":"untrusted_actor","title":"github push","actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"received_at":"2026-12-26T06:58:18.096Z","why":"stranger is not trusted"}]},"/hooks":{"hooks":[{"hook_id":"hk_66383f71e8d9f6a9369a4bf","endpoint":"lane-7a0f50202e629f56-501e6b70","url":"http://127.0.0.1:41345/b9511ed9118b7e07","origin":"http://127.0.0.1:41345","queues":[],"types":["todo.ready","todo.dead_lettered"],"enabled":true,"consecutive_failures":0,"waiting":0,"created_by":"operator:cr_2ec125b7fbce01cd","created_at":"2026-12-26T06:58:18.104Z","disabled_reason":null,"last_status":null,"last_error":null,"last_attempt_at":null,"rotated_at":null}]},"/tokens":[{"id":"cr_2ec125b7fbce01cd","name":"","kind":"operator","created_at":"1970-01-01T00:00:00.000Z"},{"id":"cr_66383f71e9500818e6b1901","name":"e709ebfadcd7eaaf","kind":"operator","created_at":"2026-12-26T06:58:18.106Z"}],"/todos/td_66383f71e9dd7ea25512e1f":{"id":"td_66383f71e9dd7ea25512e1f","queue":"fc2959ba8b061385","source":"generic","kind":"webhook","title":"generic delivery","state":"failed","attempt":1,"max_attempts":5,"next_retry_at":"2026-12-26T06:58:48.112Z","dead_letter":false,"created_at":"2026-12-26T06:58:18.108Z","payload_size":26,"payload":{"n":18446744073709551615},"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"fc2959ba8b061385"}},"endpoint_id":"ep_66383f71e122e4ee5469000","event_id":3,"result":[1],"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_66383f71e12c9ddc33ebf4b","claimed_at":"2026-12-26T06:58:18.110Z","ended_at":"2026-12-26T06:58:18.112Z","outcome":"failed","disposition":"retry_scheduled","died":false,"summary":"No","artifact":"mcp://notes/1","attempt_seq":1,"state":"failed","finished_at":"2026-12-26T06:58:18.112Z"}],"attempts_total":1,"attempts_pruned":0}},"at":1798268298214}
PRAGMA foreign_keys = OFF;
CREATE TABLE installation (format INTEGER NOT NULL, clock_shift INTEGER NOT NULL, key_check BLOB);
CREATE TABLE owners (
    id TEXT PRIMARY KEY,
    suspended INTEGER NOT NULL DEFAULT 0
);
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
    bytes BLOB NOT NULL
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
CREATE TABLE rings (
    todo_id TEXT PRIMARY KEY REFERENCES todos ON DELETE CASCADE,
    ready_at INTEGER NOT NULL,
    count INTEGER NOT NULL,
    next_at INTEGER NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE marks (
    endpoint_id TEXT NOT NULL,
    name TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, name)
) WITHOUT ROWID;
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
CREATE TABLE ingest_keys (
    token_hash BLOB PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    sealed_token BLOB NOT NULL,
    sealed_secret BLOB,
    expires_at INTEGER
);
CREATE INDEX ingest_keys_by_webhook ON ingest_keys (webhook_id);
CREATE TABLE routes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    endpoint_id TEXT NOT NULL REFERENCES endpoints,
    made_by TEXT NOT NULL,
    granted_at INTEGER NOT NULL,
    UNIQUE (webhook_id, endpoint_id)
);
CREATE INDEX routes_by_endpoint ON routes (endpoint_id);
CREATE TABLE once_keys (
    hash BLOB PRIMARY KEY,
    event_id INTEGER NOT NULL REFERENCES events ON DELETE CASCADE
);
CREATE INDEX once_keys_by_event ON once_keys (event_id);
CREATE TABLE holds (
    event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    webhook_id TEXT NOT NULL,
    reason TEXT NOT NULL, -- untrusted_actor, rule_fault, rule_action, unroutable
    -- Where a release goes once the webhook has been deleted; null until then.
    endpoint_id TEXT,
    queue TEXT
);
CREATE INDEX holds_by_webhook ON holds (webhook_id, reason, event_id);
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
CREATE TABLE troubles (
    hook_id TEXT NOT NULL REFERENCES hooks ON DELETE CASCADE,
    topic TEXT NOT NULL,
    subject TEXT NOT NULL,
    told INTEGER NOT NULL,
    next_at INTEGER NOT NULL,
    PRIMARY KEY (hook_id, topic, subject)
) WITHOUT ROWID;
CREATE TABLE people (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    owner_id TEXT NOT NULL UNIQUE REFERENCES owners,
    email TEXT, -- in lower case; null unless the issuer has verified it
    PRIMARY KEY (issuer, subject)
);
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
INSERT INTO installation VALUES (4, 0, X'FBF3F707175E1E724D6EE442DED3FE36E610B991A7C4F41EE79CE97238AEA90A');
INSERT INTO owners VALUES ('own_local', 0);
INSERT INTO owners VALUES ('own_2ec125b7fbce01cd', 0);
INSERT INTO agents VALUES ('ag_66383f71e021ec1ccc657b6', 'own_2ec125b7fbce01cd', 'lane 7a0f50202e629f56');
INSERT INTO agents VALUES ('ag_66383f71e1245f886e9f606', 'own_2ec125b7fbce01cd', 'lane 690b038623bb92e3');
INSERT INTO endpoints VALUES ('ep_66383f71e0203e1534fa644', 'own_2ec125b7fbce01cd', 'ag_66383f71e021ec1ccc657b6', 'lane 7a0f50202e629f56', 'lane-7a0f50202e629f56-501e6b70', '{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', '{}', 1798268298068, NULL);
INSERT INTO endpoints VALUES ('ep_66383f71e122e4ee5469000', 'own_2ec125b7fbce01cd', 'ag_66383f71e1245f886e9f606', 'lane 690b038623bb92e3', 'lane-690b038623bb92e3-b6b6b2a8', '{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["lane-7a0f50202e629f56-501e6b70"],"expires_at":"2027-01-02T06:58:18.114Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', '{}', 1798268298072, NULL);
INSERT INTO credentials VALUES ('cr_66383f71dc4b54b18b8528c', X'88D378FD549CE61F4E005A47E8C7C933BE209993F5C6B22BCF33530EC60DA8A7', 'local', 'own_local', NULL, NULL, 'local login', NULL, NULL, NULL, 1798268298052, NULL);
INSERT INTO credentials VALUES ('cr_2ec125b7fbce01cd', X'ED4D5493533C8CEAD2ECF9908B3E2AE846ED1D225BCD395048642368EAF3FA4F', 'operator', 'own_2ec125b7fbce01cd', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO credentials VALUES ('cr_66383f71e02f28cf18f36dc', X'3CFB46A2BAB2F931C9334254140E0DA919A6889AA26C54B6D2C3602EC998C33D', 'key', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', NULL, NULL, NULL, NULL, NULL, 1798268298068, NULL);
INSERT INTO credentials VALUES ('cr_66383f71e12c9ddc33ebf4b', X'CC7B8B3860DC6C5BEC6A7025CE3B81E80F7DE6C15864547C1A5BED03A6C6BA70', 'key', 'own_2ec125b7fbce01cd', 'ep_66383f71e122e4ee5469000', NULL, NULL, NULL, NULL, NULL, 1798268298072, NULL);
INSERT INTO credentials VALUES ('cr_66383f71e83c0ebe3bfcff0', X'6B013902B522A5FBE024CD56970A66D488F973483A0314480E4D9AB0EA591E8C', 'todo_token', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 'cr_66383f71e02f28cf18f36dc', NULL, '["get_todo","complete","fail","release","heartbeat"]', 'td_66383f71e791992ea9bfd5f', 1, 1798268298101, 1798354698101);
INSERT INTO credentials VALUES ('cr_66383f71e9500818e6b1901', X'B6531402271EBF406738EAC3E77C8F37390383E2422DD59DBB3F032A547F2908', 'operator', 'own_2ec125b7fbce01cd', NULL, NULL, 'e709ebfadcd7eaaf', NULL, NULL, NULL, 1798268298106, NULL);
INSERT INTO credentials VALUES ('cr_66383f71ef3018ce6f8eaa9', X'416EBF07D92D6281EF8158A308ABDAB8B8937EC7BC94D43D305F4C9C4444D541', 'browser', 'own_2ec125b7fbce01cd', NULL, 'cr_2ec125b7fbce01cd', NULL, NULL, NULL, NULL, 1798268298130, 1798311498130);
INSERT INTO credentials VALUES ('cr_66383f71f0a0c41d443e806', X'AAEB35A834640119991CC93CB51BAF3771496AB45BA39505B2C67A6DCF44396E', 'consent', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', NULL, 'Test client', '["complete"]', NULL, NULL, 1798268298136, NULL);
INSERT INTO credentials VALUES ('cr_66383f71f137027626b5e3f', X'8CDB906EB9B84C1A8DE364454C4C0184FACE76ECC077548B95EB01BC7A49E96A', 'oauth', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 'cr_66383f71f0a0c41d443e806', NULL, '["complete"]', NULL, NULL, 1798268298138, 1798271898138);
INSERT INTO events VALUES (1, 'own_2ec125b7fbce01cd', 'wh_66383f71e20f09f8dbf8993', X'3F5622B34EB60FD53BB443028AC95332478CE8C3EFBDA4CE8645C0373B647B57', 'github', 'push', 'github push', 'signed', 'hmac-sha256 of the body', NULL, NULL, '2001:db8::a5b:5871', 85, 1798268298096, 'quarantined', '{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false}}');
INSERT INTO events VALUES (2, 'own_2ec125b7fbce01cd', 'wh_66383f71e036702b1fa294d', X'4024C326CD70B24D3F38E2A165F704FC6CBD68758B60114C13604FB6F60115CE', 'generic', NULL, 'e709ebfadcd7eaaf', 'token', NULL, '4ada0a1aa87b46d8', 'application/json', '2001:db8::a5b:5871', 28, 1798268298098, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"fc2959ba8b061385"}}');
INSERT INTO events VALUES (3, 'own_2ec125b7fbce01cd', 'wh_66383f71e131d67d42bb04e', X'88B62682F67F3453CD70901D60FE373AE46A18464EE1965CE776D031673084BC', 'generic', NULL, 'generic delivery', 'token', NULL, 'cc34e2454ca89670', 'application/json', '2001:db8::a5b:5871', 26, 1798268298108, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"fc2959ba8b061385"}}');
INSERT INTO bodies VALUES (1, '{"accept":"*/*","content-length":"85","host":"127.0.0.1:36279","x-forwarded-for":"2001:db8::0a5b:5871","x-github-event":"push","x-hub-signature-256":"«redacted»"}', X'7B2273656E646572223A7B226C6F67696E223A22737472616E676572227D2C227469746C65223A2265373039656266616463643765616166222C22776F726473223A2233343032303933326463326332333366227D');
INSERT INTO bodies VALUES (2, '{"accept":"*/*","content-length":"28","content-type":"application/json","host":"127.0.0.1:36279","x-delivery-id":"4ada0a1aa87b46d8","x-forwarded-for":"2001:db8::0a5b:5871"}', X'7B227469746C65223A2265373039656266616463643765616166227D');
INSERT INTO bodies VALUES (3, '{"accept":"*/*","content-length":"26","content-type":"application/json","host":"127.0.0.1:36279","x-delivery-id":"cc34e2454ca89670","x-forwarded-for":"2001:db8::0a5b:5871"}', X'7B226E223A31383434363734343037333730393535313631357D');
INSERT INTO todos VALUES ('td_66383f71e791992ea9bfd5f', 'ep_66383f71e0203e1534fa644', 'fc2959ba8b061385', 2, '{"source":"generic","kind":"webhook","payload_size":28}', 'e709ebfadcd7eaaf', 1798268298098, 'claimed', 1798268598101, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_66383f71e02f28cf18f36dc","token":"7408cb4b66166e6bb6c0795e","fenced":true,"lease_seconds":300},"claimed_at":1798268298101}]', NULL);
INSERT INTO todos VALUES ('td_66383f71e9dd7ea25512e1f', 'ep_66383f71e122e4ee5469000', 'fc2959ba8b061385', 3, '{"source":"generic","kind":"webhook","payload_size":26}', 'generic delivery', 1798268298108, 'retrying', 1798268328112, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_66383f71e12c9ddc33ebf4b","token":"9623bdd7494cffec814345fb","lease_seconds":300},"claimed_at":1798268298110,"end":{"at":1798268298112,"outcome":"failed","disposition":"retry_scheduled","note":{"summary":"No","artifact":"mcp://notes/1"}}}]', '[1]');
INSERT INTO counters VALUES ('ep_66383f71e0203e1534fa644', 'called', 'claim', 1798243200000, 1, 1798268298100);
INSERT INTO counters VALUES ('ep_66383f71e0203e1534fa644', 'claimed', 'fc2959ba8b061385', 1798264800000, 1, 1798268298101);
INSERT INTO counters VALUES ('ep_66383f71e0203e1534fa644', 'created', 'fc2959ba8b061385', 1798264800000, 1, 1798268298098);
INSERT INTO counters VALUES ('ep_66383f71e0203e1534fa644', 'seen', '', 0, 1, 1798268298100);
INSERT INTO counters VALUES ('ep_66383f71e122e4ee5469000', 'called', 'claim', 1798243200000, 1, 1798268298109);
INSERT INTO counters VALUES ('ep_66383f71e122e4ee5469000', 'called', 'fail', 1798243200000, 1, 1798268298111);
INSERT INTO counters VALUES ('ep_66383f71e122e4ee5469000', 'claimed', 'fc2959ba8b061385', 1798264800000, 1, 1798268298110);
INSERT INTO counters VALUES ('ep_66383f71e122e4ee5469000', 'created', 'fc2959ba8b061385', 1798264800000, 1, 1798268298108);
INSERT INTO counters VALUES ('ep_66383f71e122e4ee5469000', 'seen', '', 0, 2, 1798268298111);
INSERT INTO counters VALUES ('wh_66383f71e036702b1fa294d', 'delivered', 'routed', 0, 1, 1798268298098);
INSERT INTO counters VALUES ('wh_66383f71e131d67d42bb04e', 'delivered', 'routed', 0, 1, 1798268298108);
INSERT INTO counters VALUES ('wh_66383f71e20f09f8dbf8993', 'delivered', 'quarantined', 0, 1, 1798268298096);
INSERT INTO history VALUES (1, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298069, 'operator:cr_2ec125b7fbce01cd', 'vend', NULL, NULL, NULL, '{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', NULL);
INSERT INTO history VALUES (2, 'own_2ec125b7fbce01cd', 'ep_66383f71e122e4ee5469000', 1798268298073, 'operator:cr_2ec125b7fbce01cd', 'vend', NULL, NULL, NULL, '{"queues":["fc2959ba8b061385"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', NULL);
INSERT INTO history VALUES (3, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298077, 'operator:cr_2ec125b7fbce01cd', 'create_webhook', NULL, NULL, NULL, '{"webhook_id":"wh_66383f71e20f09f8dbf8993","source_type":"github","target_queue":"fc2959ba8b061385","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}', NULL);
INSERT INTO history VALUES (4, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298090, 'operator:cr_2ec125b7fbce01cd', 'set_webhook_rules', NULL, NULL, '{"rules":[],"params":{},"webhook_id":"wh_66383f71e20f09f8dbf8993"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_66383f71e20f09f8dbf8993"}', NULL);
INSERT INTO history VALUES (5, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298104, 'operator:cr_2ec125b7fbce01cd', 'create_notify_hook', NULL, NULL, NULL, '{"hook_id":"hk_66383f71e8d9f6a9369a4bf","origin":"http://127.0.0.1:41345","queues":[],"types":["todo.ready","todo.dead_lettered"]}', NULL);
INSERT INTO history VALUES (6, 'own_2ec125b7fbce01cd', NULL, 1798268298106, 'operator:cr_2ec125b7fbce01cd', 'create_token', NULL, NULL, NULL, '{"id":"cr_66383f71e9500818e6b1901","name":"e709ebfadcd7eaaf","kind":"operator","created_at":"2026-12-26T06:58:18.106Z"}', NULL);
INSERT INTO history VALUES (7, 'own_2ec125b7fbce01cd', 'ep_66383f71e122e4ee5469000', 1798268298115, 'operator:cr_2ec125b7fbce01cd', 'edit', NULL, NULL, '{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null}', '{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-02T06:58:18.114Z","handoff_to":["lane-7a0f50202e629f56-501e6b70"],"max_in_flight":3}', NULL);
INSERT INTO history VALUES (8, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298124, 'operator:cr_2ec125b7fbce01cd', 'add_webhook_route', NULL, NULL, NULL, '{"webhook_id":"wh_66383f71e20f09f8dbf8993","target_endpoint_id":"ep_66383f71e122e4ee5469000","target_slug":"lane-690b038623bb92e3-b6b6b2a8"}', NULL);
INSERT INTO history VALUES (9, 'own_2ec125b7fbce01cd', NULL, 1798268298130, 'operator:cr_66383f71ef3018ce6f8eaa9', 'sign_in', NULL, NULL, NULL, '{"link_from":"cr_2ec125b7fbce01cd"}', NULL);
INSERT INTO history VALUES (10, 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 1798268298136, 'operator:cr_66383f71ef3018ce6f8eaa9', 'approve_client', NULL, NULL, NULL, '{"id":"cr_66383f71f0a0c41d443e806","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}', NULL);
INSERT INTO marks VALUES ('ep_66383f71e0203e1534fa644', 'rules wh_66383f71e20f09f8dbf8993', 1798268298079);
INSERT INTO marks VALUES ('ep_66383f71e122e4ee5469000', 'clock *', 1798268298114);
INSERT INTO webhooks VALUES ('wh_66383f71e036702b1fa294d', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 'generic', 'fc2959ba8b061385', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798268298068, NULL);
INSERT INTO webhooks VALUES ('wh_66383f71e131d67d42bb04e', 'own_2ec125b7fbce01cd', 'ep_66383f71e122e4ee5469000', 'generic', 'fc2959ba8b061385', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798268298072, NULL);
INSERT INTO webhooks VALUES ('wh_66383f71e20f09f8dbf8993', 'own_2ec125b7fbce01cd', 'ep_66383f71e0203e1534fa644', 'github', 'fc2959ba8b061385', 'minted', '{"logins":[],"match":"sender"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{}}', 'operator:cr_2ec125b7fbce01cd', 0, 1798268298076, NULL);
INSERT INTO ingest_keys VALUES (X'F76E166B1ADA40CA930159C76AFD7D536B08E2089B4E23C81212EA8DEDDABF36', 'wh_66383f71e036702b1fa294d', X'B2D82899476463C71DC53A4F944EAF5D956493157AD704AC5A3D0EED99B3B41072E0D5B4801E73C2567453C35EE7BC6A1B58EAACEBBA69CF93E94F33F2C0B97CEED630F75FF69058', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'F72A60CF21AE971A4550C1A620972E72AFF1FDBE890BE8EFC016C10D98CC8D68', 'wh_66383f71e131d67d42bb04e', X'297D22961601A9AD1958EE227F669FA7C622C0C1BA6327526985B9DEEAEB4F4C23D11F3A47657E55769CDBFA603B238C9E58B06EB202DCEC02507F52BBBDD1A3996DD962C57A1CA9', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'C2592CA1A6DEBF50351A0AFA84FBB03C61908B9A4A74A77DC2FAA525FD7AAA58', 'wh_66383f71e20f09f8dbf8993', X'BD28A772CE3C292CBC7F680E7F2144D8044D329E07141B07310DE2378ED499A8C5E650E1E1F0520598BDE1B525B7FD8F91B0413C6E7A50EBAFD16E01E0DB2C74D451FA3871C9E97F', X'8C329222332B814CBFEAF9D9402ED59BF5B3D3AD12F00B9F32DC7AD8C7D5ECF7D5FACFFA36889F1DC8727D041A412E497512745D5FE4761A8C668308C8F2543B1811F2E047359CEAD440C490DE10E3EFA346A616B182A96F3E87', NULL);
INSERT INTO routes VALUES (1, 'wh_66383f71e20f09f8dbf8993', 'ep_66383f71e122e4ee5469000', 'operator:cr_2ec125b7fbce01cd', 1798268298123);
INSERT INTO holds VALUES (1, 'wh_66383f71e20f09f8dbf8993', 'untrusted_actor', NULL, NULL);
INSERT INTO hooks VALUES ('hk_66383f71e8d9f6a9369a4bf', 'ep_66383f71e0203e1534fa644', X'FEB5E9E01B4C451E8DF33B4D4E9A2E7EEA8DD73572AE0DB193628D0E736258FEA9D169EE707A000A848FDB077D4E2B4929FCF23CAB675BE397C2F484AF3EBC12D27E7DF86FB65114D3FD1C83462C2D', 'http://127.0.0.1:41345', '[]', '["todo.ready","todo.dead_lettered"]', X'8E085B62006E8795C4A9B1DACE021CA6534C13B5C002C5E519B7E27DC3CA9A1F616730314506D954C29B9EE2EF6D84CEA8A1A05FE29473A1412BF7F923C76A47EE7E180339F34DF254695A49120739415D4DD608090D1FEC3FAA', NULL, 'operator:cr_2ec125b7fbce01cd', 1798268298104, NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO oauth_clients VALUES ('cl_66383f71ee325575a1ef977', 'Test client', '["http://127.0.0.1:1/callback"]', 1813820298138);
INSERT INTO oauth_clients VALUES ('cl_66383f71efa9fe914930bc8', 'Test client', '["http://127.0.0.1:1/callback"]', 1798873098132);
INSERT INTO consents VALUES ('cr_66383f71f0a0c41d443e806', 'cl_66383f71ee325575a1ef977', X'A2E9CF9CBC404289F62776452EA1E538CFB59DD79D7ABC4F33CF0F3FBC4CED5E', 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM', 'http://127.0.0.1:1/callback', 1798268298138, 1800860298138);
INSERT INTO refresh_tokens VALUES (X'60571EA4932CE79FB467C202BD3CE6C799D245AF9B18BC7EAC852F45B98CBC87', 'cr_66383f71f0a0c41d443e806', NULL, 1800860298138);
