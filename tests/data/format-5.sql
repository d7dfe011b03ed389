-- {"key":"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a","operator_token":"sbo_3901fb978946c380","oauth_token":"sba_eb9c8728211d91f54f44802e9f8fb7c92d78a59b15fe1abe518c13731f91fb43","lease":{"id":"td_6639d89e98d73f288b3a796","lease_token":"lt_e18869d56d6db3bb318f063ad78aad26"},"lane":{"token":"sbk_007aebab19bcd5951bd8c8fae6cf5d544b1811271ddf6a3d3666f538c749493e","mcp_url":"http://127.0.0.1:32803/mcp/endpoint-4df24a2ae8541b9f-3ddda56f","webhook":{"ingest_url":"http://127.0.0.1:32803/webhooks/w/dbaba9a2b2e79892c1f0b773006a5605"}},"answers":{"/endpoints":[{"id":"ep_6639d89e8c4b7b671757923","slug":"endpoint-4df24a2ae8541b9f-3ddda56f","agent_name":"endpoint 4df24a2ae8541b9f","state":"active","queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"effective_lease_ttl_seconds":300,"created_at":"2026-12-27T13:28:55.011Z","last_seen_at":"2026-12-27T13:28:55.067Z","version":1},{"id":"ep_6639d89e8e1c6af3e30ed22","slug":"endpoint-80c7c296147f439f-e262a880","agent_name":"endpoint 80c7c296147f439f","state":"active","queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["endpoint-4df24a2ae8541b9f-3ddda56f"],"expires_at":"2027-01-03T13:28:55.096Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"effective_lease_ttl_seconds":300,"created_at":"2026-12-27T13:28:55.019Z","last_seen_at":"2026-12-27T13:28:55.090Z","version":2}],"/history":{"entries":[{"id":10,"at":"2026-12-27T13:28:55.137Z","actor":"operator:cr_6639d89ea8a0e74797919bd","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"approve_client","after":{"id":"cr_6639d89eaad80264bace2ac","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}},{"id":9,"at":"2026-12-27T13:28:55.128Z","actor":"operator:cr_6639d89ea8a0e74797919bd","endpoint":null,"action":"sign_in","after":{"link_from":"cr_5a362b6bcdf5b00a"}},{"id":8,"at":"2026-12-27T13:28:55.117Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"add_webhook_route","after":{"webhook_id":"wh_6639d89e8f98cde90115648","target_endpoint_id":"ep_6639d89e8e1c6af3e30ed22","target_slug":"endpoint-80c7c296147f439f-e262a880"}},{"id":7,"at":"2026-12-27T13:28:55.097Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-80c7c296147f439f-e262a880","action":"edit","before":{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null},"after":{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-03T13:28:55.096Z","handoff_to":["endpoint-4df24a2ae8541b9f-3ddda56f"],"max_in_flight":3}},{"id":6,"at":"2026-12-27T13:28:55.079Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":null,"action":"create_token","after":{"id":"cr_6639d89e9c7119970a102bb","name":"5b7da8f028cfec77","kind":"operator","created_at":"2026-12-27T13:28:55.078Z"}},{"id":5,"at":"2026-12-27T13:28:55.075Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"create_notify_hook","after":{"hook_id":"hk_6639d89e9b80f62c94ad51a","origin":"http://127.0.0.1:36407","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"]}},{"id":4,"at":"2026-12-27T13:28:55.048Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"set_webhook_rules","before":{"rules":[],"params":{},"webhook_id":"wh_6639d89e8f98cde90115648"},"after":{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_6639d89e8f98cde90115648"}},{"id":3,"at":"2026-12-27T13:28:55.026Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"create_webhook","after":{"webhook_id":"wh_6639d89e8f98cde90115648","source_type":"github","target_queue":"64a0acfeb9fd7d07","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}},{"id":2,"at":"2026-12-27T13:28:55.021Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-80c7c296147f439f-e262a880","action":"vend","after":{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}},{"id":1,"at":"2026-12-27T13:28:55.014Z","actor":"operator:cr_5a362b6bcdf5b00a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","action":"vend","after":{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}}]},"/todos/td_6639d89e98d73f288b3a796":{"id":"td_6639d89e98d73f288b3a796","queue":"64a0acfeb9fd7d07","source":"generic","kind":"webhook","title":"5b7da8f028cfec77","priority":"normal","state":"claimed","owner":"agent:ag_6639d89e8c47ab5bf8dd993","attempt":1,"max_attempts":5,"lease_expires_at":"2026-12-27T13:33:55.069Z","next_retry_at":null,"dead_letter":false,"created_at":"2026-12-27T13:28:55.063Z","payload_size":28,"endpoint_id":"ep_6639d89e8c4b7b671757923","event_id":2,"attempts_total":1,"attempts_pruned":0,"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_6639d89e8c7c586d1e10b3d","claimed_at":"2026-12-27T13:28:55.069Z","outcome":null,"disposition":null,"died":false,"attempt_seq":1,"state":null}],"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"64a0acfeb9fd7d07"}},"payload":{"title":"5b7da8f028cfec77"}},"/webhooks":{"webhooks":[{"webhook_id":"wh_6639d89e8f98cde90115648","endpoint_id":"ep_6639d89e8c4b7b671757923","endpoint_slug":"endpoint-4df24a2ae8541b9f-3ddda56f","source_type":"github","target_queue":"64a0acfeb9fd7d07","trust_mode":"signed","secret_origin":"minted","secret_set":true,"trusted_actors":{"logins":[],"match":"sender"},"allow_all":false,"rule_count":1,"quarantined":1,"created_at":"2026-12-27T13:28:55.026Z","last_delivery_at":"2026-12-27T13:28:55.058Z","warning":"Nobody is trusted, so deliveries are held in quarantine: `switchboard webhook trust wh_6639d89e8f98cde90115648 NAME`.","version":3},{"webhook_id":"wh_6639d89e8e436a1d2c13b10","endpoint_id":"ep_6639d89e8e1c6af3e30ed22","endpoint_slug":"endpoint-80c7c296147f439f-e262a880","source_type":"generic","target_queue":"64a0acfeb9fd7d07","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-27T13:28:55.020Z","last_delivery_at":"2026-12-27T13:28:55.083Z","version":1},{"webhook_id":"wh_6639d89e8c8636586ce8c38","endpoint_id":"ep_6639d89e8c4b7b671757923","endpoint_slug":"endpoint-4df24a2ae8541b9f-3ddda56f","source_type":"generic","target_queue":"64a0acfeb9fd7d07","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-27T13:28:55.013Z","last_delivery_at":"2026-12-27T13:28:55.063Z","version":1}]},"/webhooks/wh_6639d89e8f98cde90115648/rules":{"webhook_id":"wh_6639d89e8f98cde90115648","source_type":"github","target_queue":"64a0acfeb9fd7d07","rules":[{"id":"first","expr":"false","action":{"drop":true},"matches":0}],"params":{},"grant":{"queues":["64a0acfeb9fd7d07"],"endpoints":["ep_6639d89e8c4b7b671757923","ep_6639d89e8e1c6af3e30ed22"]},"version":3},"/events/1":{"id":1,"provider":"github","event_type":"push","title":"github push","trust_mode":"signed","verified":true,"payload_size":85,"received_at":"2026-12-27T13:28:55.058Z","webhook_id":"wh_6639d89e8f98cde90115648","routing":{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"gate_reason":"stranger is not trusted"},"disposition":"quarantined","verify_detail":"hmac-sha256 of the body","source_ip":"2001:db8::b0d3:ea2","held":"untrusted_actor","todos":[],"headers":{"accept":"*/*","content-length":"85","host":"127.0.0.1:32803","x-forwarded-for":"2001:db8::b0d3:0ea2","x-github-event":"push","x-hub-signature-256":"«redacted»"},"payload":"{\"sender\":{\"login\":\"stranger\"},\"title\":\"5b7da8f028cfec77\",\"words\":\"ae67b8f7e6c1fb74\"}"},"/quarantine":{"items":[{"event_id":1,"webhook_id":"wh_6639d89e8f98cde90115648","reason":"untrusted_actor","title":"github push","actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"received_at":"2026-12-27T13:28:55.058Z","why":"stranger is not trusted"}]},"/hooks":{"hooks":[{"hook_id":"hk_6639d89e9b80f62c94ad51a","endpoint":"endpoint-4df24a2ae8541b9f-3ddda56f","url":"http://127.0.0.1:36407/566873dd989496ca","origin":"http://127.0.0.1:36407","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"],"enabled":true,"consecutive_failures":0,"waiting":0,"created_by":"operator:cr_5a362b6bcdf5b00a","created_at":"2026-12-27T13:28:55.074Z","disabled_reason":null,"last_status":null,"last_error":null,"last_attempt_at":null,"rotated_at":null}]},"/tokens":[{"id":"cr_5a362b6bcdf5b00a","name":"","kind":"operator","created_at":"1970-01-01T00:00:00.000Z"},{"id":"cr_6639d89e9c7119970a102bb","name":"5b7da8f028cfec77","kind":"operator","created_at":"2026-12-27T13:28:55.078Z"}],"/todos/td_6639d89e9d934bba345a921":{"id":"td_6639d89e9d934bba345a921","queue":"64a0acfeb9fd7d07","source":"generic","kind":"webhook","title":"generic delivery","priority":"normal","state":"failed","attempt":1,"max_attempts":5,"next_retry_at":"2026-12-27T13:29:25.091Z","dead_letter":false,"created_at":"2026-12-27T13:28:55.083Z","payload_size":26,"endpoint_id":"ep_6639d89e8e1c6af3e30ed22","event_id":3,"attempts_total":1,"attempts_pruned":0,"result":[1],"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_6639d89e8e36d4a45a1e885","claimed_at":"2026-12-27T13:28:55.086Z","ended_at":"2026-12-27T13:28:55.091Z","outcome":"failed","disposition":"retry_scheduled","died":false,"summary":"No","artifact":"mcp://notes/1","attempt_seq":1,"state":"failed","finished_at":"2026-12-27T13:28:55.091Z","result":[1]}],"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"64a0acfeb9fd7d07"}},"payload":{"n":18446744073709551615}}},"at":1798378135271}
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
, version INTEGER NOT NULL DEFAULT 1);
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
, subject TEXT);
CREATE UNIQUE INDEX events_by_duplicate_key ON events (duplicate_key) WHERE duplicate_key IS NOT NULL;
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
, subject TEXT, priority INTEGER NOT NULL DEFAULT 1, webhook_id TEXT, rule_id TEXT, succession TEXT, not_before INTEGER, place_in_line INTEGER, canceled INTEGER NOT NULL DEFAULT 0, superseded_by TEXT);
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
, by_agent INTEGER NOT NULL DEFAULT 0);
CREATE INDEX history_by_owner ON history (owner_id, id);
CREATE INDEX history_by_endpoint ON history (endpoint_id, id);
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
, version INTEGER NOT NULL DEFAULT 1, hmac TEXT, rules_saved_at INTEGER);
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
, is_for_subject INTEGER NOT NULL DEFAULT 0);
CREATE INDEX once_keys_by_event ON once_keys (event_id);
CREATE TABLE holds (
    event_id INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    webhook_id TEXT NOT NULL,
    reason TEXT NOT NULL, -- untrusted_actor, rule_fault, rule_action, unroutable
    -- Where a release goes once the webhook has been deleted; null until then.
    endpoint_id TEXT,
    queue TEXT
, owner_id TEXT, stranger_number INTEGER);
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
, format TEXT NOT NULL DEFAULT 'standard');
CREATE INDEX hooks_by_endpoint ON hooks (endpoint_id);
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
CREATE TABLE counter_flushes (
    node_id TEXT PRIMARY KEY,
    batch INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE endpoint_clocks (
    endpoint_id TEXT PRIMARY KEY REFERENCES endpoints ON DELETE CASCADE,
    restarted_at INTEGER,   -- its limits or its lifetime changed
    budget_opens_at INTEGER -- a spent budget has room again, which may lie ahead
) WITHOUT ROWID;
CREATE TABLE queue_clocks (
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    queue TEXT NOT NULL,
    restarted_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, queue)
) WITHOUT ROWID;
CREATE TABLE grant_widenings (
    endpoint_id TEXT PRIMARY KEY REFERENCES endpoints ON DELETE CASCADE,
    widened_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE dismissals (
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    kind TEXT NOT NULL,
    dismissed_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, kind)
) WITHOUT ROWID;
CREATE INDEX todos_pending ON todos (endpoint_id, queue, state, priority, ready_at, id)
    WHERE state = 'pending';
CREATE INDEX todos_due ON todos (endpoint_id, ready_at, id, queue, state)
    WHERE state <> 'pending' AND ready_at IS NOT NULL;
CREATE INDEX todos_in_line ON todos (endpoint_id, state, subject, place_in_line, id, queue)
    WHERE state = 'waiting';
CREATE INDEX todos_dead ON todos (endpoint_id, queue, created_at, not_before, ended_at, state)
    WHERE state = 'dead';
CREATE INDEX todos_by_endpoint ON todos (endpoint_id, state, (id || ''), queue);
CREATE INDEX todos_by_queue ON todos (endpoint_id, queue, state, ('' || id));
CREATE INDEX todos_by_subject ON todos (subject, state, (endpoint_id || ''), (id || ''))
    WHERE subject IS NOT NULL;
CREATE TABLE attempt_results (
    todo_id TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    result TEXT NOT NULL, -- JSON
    PRIMARY KEY (todo_id, seq)
);
CREATE INDEX events_by_owner ON events (owner_id, (id + 0));
CREATE INDEX events_by_webhook ON events (webhook_id, (id + 0));
CREATE INDEX holds_by_owner ON holds (owner_id, (event_id + 0));
CREATE INDEX holds_by_owner_and_reason ON holds (owner_id, reason, (event_id + 0));
CREATE INDEX holds_by_webhook_alone ON holds (webhook_id, (event_id + 0));
CREATE INDEX holds_by_webhook ON holds (webhook_id, reason, (event_id + 0));
CREATE INDEX holds_by_stranger_number ON holds (webhook_id, stranger_number)
    WHERE stranger_number IS NOT NULL;
CREATE INDEX events_by_subject ON events (owner_id, subject, (id + 0)) WHERE subject IS NOT NULL;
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
INSERT INTO installation VALUES (5, 0, X'FBF3F707175E1E724D6EE442DED3FE36E610B991A7C4F41EE79CE97238AEA90A');
INSERT INTO owners VALUES ('own_local', 0);
INSERT INTO owners VALUES ('own_5a362b6bcdf5b00a', 0);
INSERT INTO agents VALUES ('ag_6639d89e8c47ab5bf8dd993', 'own_5a362b6bcdf5b00a', 'endpoint 4df24a2ae8541b9f');
INSERT INTO agents VALUES ('ag_6639d89e8e1b4b327c920de', 'own_5a362b6bcdf5b00a', 'endpoint 80c7c296147f439f');
INSERT INTO endpoints VALUES ('ep_6639d89e8c4b7b671757923', 'own_5a362b6bcdf5b00a', 'ag_6639d89e8c47ab5bf8dd993', 'endpoint 4df24a2ae8541b9f', 'endpoint-4df24a2ae8541b9f-3ddda56f', '{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}', '{}', 1798378135011, NULL, 1);
INSERT INTO endpoints VALUES ('ep_6639d89e8e1c6af3e30ed22', 'own_5a362b6bcdf5b00a', 'ag_6639d89e8e1b4b327c920de', 'endpoint 80c7c296147f439f', 'endpoint-80c7c296147f439f-e262a880', '{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["endpoint-4df24a2ae8541b9f-3ddda56f"],"expires_at":"2027-01-03T13:28:55.096Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}', '{}', 1798378135019, NULL, 2);
INSERT INTO credentials VALUES ('cr_6639d89e845982bed7520ac', X'8EEF454B1B8FF9CDF49AB1D22BADC9492ECDF01AF3277A4E8303B63627AFA984', 'local', 'own_local', NULL, NULL, 'local login', NULL, NULL, NULL, 1798378134980, NULL);
INSERT INTO credentials VALUES ('cr_5a362b6bcdf5b00a', X'9A09591094B4388AF2066083F8C50E77FA17609A6ABB13C9CD18C07CA2F9E337', 'operator', 'own_5a362b6bcdf5b00a', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO credentials VALUES ('cr_6639d89e8c7c586d1e10b3d', X'B70D97C9EF8F9B866F607BEE8F7368B43165D4158323433436E1061A0D468476', 'key', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', NULL, NULL, NULL, NULL, NULL, 1798378135013, NULL);
INSERT INTO credentials VALUES ('cr_6639d89e8e36d4a45a1e885', X'92460E277055224BD89C22629350FFDFD475D2F926B2343D85CE42B509DCEDA6', 'key', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8e1c6af3e30ed22', NULL, NULL, NULL, NULL, NULL, 1798378135020, NULL);
INSERT INTO credentials VALUES ('cr_6639d89e9a4d3a92ceae893', X'FC6B261D8508FE70CFC36902AFE3AEC30289E23FA00E91114A5A087D1B8F9DFC', 'todo_token', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 'cr_6639d89e8c7c586d1e10b3d', NULL, '["get_todo","complete","fail","release","heartbeat"]', 'td_6639d89e98d73f288b3a796', 1, 1798378135070, 1798464535069);
INSERT INTO credentials VALUES ('cr_6639d89e9c7119970a102bb', X'14C1C4724C954DB20A17E0DC1B2CDF8D3E036EC83C0A12590BFE15355398F562', 'operator', 'own_5a362b6bcdf5b00a', NULL, NULL, '5b7da8f028cfec77', NULL, NULL, NULL, 1798378135078, NULL);
INSERT INTO credentials VALUES ('cr_6639d89ea8a0e74797919bd', X'7CCCD668884554B098F8683766876C935C31911AA5E25424DB8AE76F74625265', 'browser', 'own_5a362b6bcdf5b00a', NULL, 'cr_5a362b6bcdf5b00a', NULL, NULL, NULL, NULL, 1798378135128, 1798421335128);
INSERT INTO credentials VALUES ('cr_6639d89eaad80264bace2ac', X'65EE27A4DF28FC743EC70583667ED30F68AB5FE7C9188DC1495FC7488908BFC7', 'consent', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', NULL, 'Test client', '["complete"]', NULL, NULL, 1798378135137, NULL);
INSERT INTO credentials VALUES ('cr_6639d89eabc11e356b77ff4', X'BF5440090EE0FDC096D5F20E12ABB6330FE377A1BFD2A75F633B6D1717D7F55A', 'oauth', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 'cr_6639d89eaad80264bace2ac', NULL, '["complete"]', NULL, NULL, 1798378135141, 1798381735141);
INSERT INTO events VALUES (1, 'own_5a362b6bcdf5b00a', 'wh_6639d89e8f98cde90115648', X'572DEB6EBEA4E031BED75BAEB07309C5F49084192CFCD59844BC9C9EE0117975', 'github', 'push', 'github push', 'signed', 'hmac-sha256 of the body', NULL, NULL, '2001:db8::b0d3:ea2', 85, 1798378135058, 'quarantined', '{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"gate_reason":"stranger is not trusted"}', NULL);
INSERT INTO events VALUES (2, 'own_5a362b6bcdf5b00a', 'wh_6639d89e8c8636586ce8c38', X'6567F982AE5E713FC52E3C115A090CFA878B9B18AD06FC92F8970E807C2D6B64', 'generic', NULL, '5b7da8f028cfec77', 'token', NULL, '5e9d9437880680cf', 'application/json', '2001:db8::b0d3:ea2', 28, 1798378135063, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"64a0acfeb9fd7d07"}}', NULL);
INSERT INTO events VALUES (3, 'own_5a362b6bcdf5b00a', 'wh_6639d89e8e436a1d2c13b10', X'894EA526400D4C0745CD2F48BF95C9DA35FDB3D5591FC0F73CCBDF3037CAAA09', 'generic', NULL, 'generic delivery', 'token', NULL, 'cde69849a972793a', 'application/json', '2001:db8::b0d3:ea2', 26, 1798378135083, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"64a0acfeb9fd7d07"}}', NULL);
INSERT INTO bodies VALUES (1, '{"accept":"*/*","content-length":"85","host":"127.0.0.1:32803","x-forwarded-for":"2001:db8::b0d3:0ea2","x-github-event":"push","x-hub-signature-256":"«redacted»"}', X'7B2273656E646572223A7B226C6F67696E223A22737472616E676572227D2C227469746C65223A2235623764613866303238636665633737222C22776F726473223A2261653637623866376536633166623734227D', 1);
INSERT INTO bodies VALUES (2, '{"accept":"*/*","content-length":"28","content-type":"application/json","host":"127.0.0.1:32803","x-delivery-id":"5e9d9437880680cf","x-forwarded-for":"2001:db8::b0d3:0ea2"}', X'7B227469746C65223A2235623764613866303238636665633737227D', 1);
INSERT INTO bodies VALUES (3, '{"accept":"*/*","content-length":"26","content-type":"application/json","host":"127.0.0.1:32803","x-delivery-id":"cde69849a972793a","x-forwarded-for":"2001:db8::b0d3:0ea2"}', X'7B226E223A31383434363734343037333730393535313631357D', 1);
INSERT INTO todos VALUES ('td_6639d89e98d73f288b3a796', 'ep_6639d89e8c4b7b671757923', '64a0acfeb9fd7d07', 2, '{"source":"generic","kind":"webhook","payload_size":28}', '5b7da8f028cfec77', 1798378135063, 'claimed', 1798378435069, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_6639d89e8c7c586d1e10b3d","token":"12f30f4c727fffc254eaefb1","fenced":true,"lease_seconds":300},"claimed_at":1798378135069}]', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO todos VALUES ('td_6639d89e9d934bba345a921', 'ep_6639d89e8e1c6af3e30ed22', '64a0acfeb9fd7d07', 3, '{"source":"generic","kind":"webhook","payload_size":26}', 'generic delivery', 1798378135083, 'retrying', 1798378165091, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_6639d89e8e36d4a45a1e885","token":"33d63194dc2a63f99b4414c1","lease_seconds":300},"claimed_at":1798378135086,"end":{"at":1798378135091,"outcome":"failed","disposition":"retry_scheduled","note":{"summary":"No","artifact":"mcp://notes/1"},"result_bytes":3}}]', '[1]', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO counters VALUES ('ep_6639d89e8c4b7b671757923', 'called', 'claim', 1798329600000, 1, 1798378135067);
INSERT INTO counters VALUES ('ep_6639d89e8c4b7b671757923', 'claimed', '64a0acfeb9fd7d07', 1798376400000, 1, 1798378135069);
INSERT INTO counters VALUES ('ep_6639d89e8c4b7b671757923', 'created', '64a0acfeb9fd7d07', 1798376400000, 1, 1798378135063);
INSERT INTO counters VALUES ('ep_6639d89e8c4b7b671757923', 'seen', '', 0, 1, 1798378135067);
INSERT INTO counters VALUES ('ep_6639d89e8e1c6af3e30ed22', 'called', 'claim', 1798329600000, 1, 1798378135085);
INSERT INTO counters VALUES ('ep_6639d89e8e1c6af3e30ed22', 'called', 'fail', 1798329600000, 1, 1798378135090);
INSERT INTO counters VALUES ('ep_6639d89e8e1c6af3e30ed22', 'claimed', '64a0acfeb9fd7d07', 1798376400000, 1, 1798378135086);
INSERT INTO counters VALUES ('ep_6639d89e8e1c6af3e30ed22', 'created', '64a0acfeb9fd7d07', 1798376400000, 1, 1798378135083);
INSERT INTO counters VALUES ('ep_6639d89e8e1c6af3e30ed22', 'seen', '', 0, 2, 1798378135090);
INSERT INTO counters VALUES ('wh_6639d89e8c8636586ce8c38', 'delivered', 'routed', 0, 1, 1798378135063);
INSERT INTO counters VALUES ('wh_6639d89e8e436a1d2c13b10', 'delivered', 'routed', 0, 1, 1798378135083);
INSERT INTO counters VALUES ('wh_6639d89e8f98cde90115648', 'delivered', 'quarantined', 0, 1, 1798378135057);
INSERT INTO history VALUES (1, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135014, 'operator:cr_5a362b6bcdf5b00a', 'vend', NULL, NULL, NULL, '{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}', NULL, 0);
INSERT INTO history VALUES (2, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8e1c6af3e30ed22', 1798378135021, 'operator:cr_5a362b6bcdf5b00a', 'vend', NULL, NULL, NULL, '{"queues":["64a0acfeb9fd7d07"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false}', NULL, 0);
INSERT INTO history VALUES (3, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135026, 'operator:cr_5a362b6bcdf5b00a', 'create_webhook', NULL, NULL, NULL, '{"webhook_id":"wh_6639d89e8f98cde90115648","source_type":"github","target_queue":"64a0acfeb9fd7d07","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}', NULL, 0);
INSERT INTO history VALUES (4, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135048, 'operator:cr_5a362b6bcdf5b00a', 'set_webhook_rules', NULL, NULL, '{"rules":[],"params":{},"webhook_id":"wh_6639d89e8f98cde90115648"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_6639d89e8f98cde90115648"}', NULL, 0);
INSERT INTO history VALUES (5, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135075, 'operator:cr_5a362b6bcdf5b00a', 'create_notify_hook', NULL, NULL, NULL, '{"hook_id":"hk_6639d89e9b80f62c94ad51a","origin":"http://127.0.0.1:36407","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"]}', NULL, 0);
INSERT INTO history VALUES (6, 'own_5a362b6bcdf5b00a', NULL, 1798378135079, 'operator:cr_5a362b6bcdf5b00a', 'create_token', NULL, NULL, NULL, '{"id":"cr_6639d89e9c7119970a102bb","name":"5b7da8f028cfec77","kind":"operator","created_at":"2026-12-27T13:28:55.078Z"}', NULL, 0);
INSERT INTO history VALUES (7, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8e1c6af3e30ed22', 1798378135097, 'operator:cr_5a362b6bcdf5b00a', 'edit', NULL, NULL, '{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null}', '{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-03T13:28:55.096Z","handoff_to":["endpoint-4df24a2ae8541b9f-3ddda56f"],"max_in_flight":3}', NULL, 0);
INSERT INTO history VALUES (8, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135117, 'operator:cr_5a362b6bcdf5b00a', 'add_webhook_route', NULL, NULL, NULL, '{"webhook_id":"wh_6639d89e8f98cde90115648","target_endpoint_id":"ep_6639d89e8e1c6af3e30ed22","target_slug":"endpoint-80c7c296147f439f-e262a880"}', NULL, 0);
INSERT INTO history VALUES (9, 'own_5a362b6bcdf5b00a', NULL, 1798378135128, 'operator:cr_6639d89ea8a0e74797919bd', 'sign_in', NULL, NULL, NULL, '{"link_from":"cr_5a362b6bcdf5b00a"}', NULL, 0);
INSERT INTO history VALUES (10, 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 1798378135137, 'operator:cr_6639d89ea8a0e74797919bd', 'approve_client', NULL, NULL, NULL, '{"id":"cr_6639d89eaad80264bace2ac","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}', NULL, 0);
INSERT INTO webhooks VALUES ('wh_6639d89e8c8636586ce8c38', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 'generic', '64a0acfeb9fd7d07', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798378135013, NULL, 1, NULL, NULL);
INSERT INTO webhooks VALUES ('wh_6639d89e8e436a1d2c13b10', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8e1c6af3e30ed22', 'generic', '64a0acfeb9fd7d07', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798378135020, NULL, 1, NULL, NULL);
INSERT INTO webhooks VALUES ('wh_6639d89e8f98cde90115648', 'own_5a362b6bcdf5b00a', 'ep_6639d89e8c4b7b671757923', 'github', '64a0acfeb9fd7d07', 'minted', '{"logins":[],"match":"sender"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{}}', 'operator:cr_5a362b6bcdf5b00a', 0, 1798378135026, NULL, 3, NULL, 1798378135047);
INSERT INTO ingest_keys VALUES (X'E7309D5B9F002352C8A9A22BABC288787E14D072DC916A660AF8398FA58A12A7', 'wh_6639d89e8c8636586ce8c38', X'841B1929E2819B874833B180E3D76413B2ADCC53E03F0C042982FC36BA195A86D9CAD2F6F9F0FB4D812BA2107C100CC285D34C96A7D67DF80ABA1C394099D470979A410978E85661', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'43619EB934E2D49B152D9295FBE62DFF1E2E50F118BB29AC9A8F9118437D925D', 'wh_6639d89e8e436a1d2c13b10', X'3269495C5F5A6FC94DC5C98B939EAB02FC57265EFD4AC0263754CCE97B01F11A4423ECBB16A91E8B0E0C169CF7598F9C3FB3DC329A0F237DDAABA897EEF35786BC8FE798C302E8BD', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'8691896E5DC86B643F157C31C9DEEF968EB11E1CC2C1F6481A35E917A7CB4357', 'wh_6639d89e8f98cde90115648', X'537ED136D44FE4DF936E21E485B1FD89367213DC1930A626B81811CE29127BD1D3DA59D3EF4A2FEE7DF928EAAFE79BFE478555B875902F2892448DD7BF17EFA4EC56AA84824E2CA7', X'C6E2D4153B50D9696D427F9D6742572E54D7365929C9164F7619F9467E32D5FF431D9B210D4FA25F998F3B95649A7C20289D0894DAF9CCE937B3A302B02D5596290E6D6C3CCAD5E444E211562DF53DE46E7EDBBE903A3ED4E995', NULL);
INSERT INTO routes VALUES (1, 'wh_6639d89e8f98cde90115648', 'ep_6639d89e8e1c6af3e30ed22', 'operator:cr_5a362b6bcdf5b00a', 1798378135117);
INSERT INTO holds VALUES (1, 'wh_6639d89e8f98cde90115648', 'untrusted_actor', NULL, NULL, 'own_5a362b6bcdf5b00a', 1);
INSERT INTO hooks VALUES ('hk_6639d89e9b80f62c94ad51a', 'ep_6639d89e8c4b7b671757923', X'31E3035C373217C0F4DC8BFEB339264EE6C91CFDA10C7A66E5B71DA48C7A34FA903B93FBAB46FFA0E367AAC07157D7F99FEBA0AA9DCDB70C7CE7D88EA0CB2C80AE376E2D9C7BA273AB97FDC9F1908E', 'http://127.0.0.1:36407', '[]', '["todo.ready","todo.dead_lettered"]', X'82F96123C6CE76519BE4A4FA4F737E8C419DCCC350D33EE79B320E0AFAA6D0A5C19581B09C5AB272A337CF0591DB100435B4A2349106261E19DEB4FBCE54409B1DB91936358837F51A112BAF40F5521568EAEE3A726F00C78E39', NULL, 'operator:cr_5a362b6bcdf5b00a', 1798378135074, NULL, NULL, 0, NULL, NULL, NULL, 'standard');
INSERT INTO oauth_clients VALUES ('cl_6639d89ea6cbd12f366d7be', 'Test client', '["http://127.0.0.1:1/callback"]', 1813930135141);
INSERT INTO oauth_clients VALUES ('cl_6639d89ea95040937b8fcf3', 'Test client', '["http://127.0.0.1:1/callback"]', 1798982935131);
INSERT INTO consents VALUES ('cr_6639d89eaad80264bace2ac', 'cl_6639d89ea6cbd12f366d7be', X'10165E90536FB4548660E8472E1E2D80A7DFE543745831F27A27D8343D55F0E6', 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM', 'http://127.0.0.1:1/callback', 1798378135141, 1800970135141);
INSERT INTO refresh_tokens VALUES (X'DB6B4B176F285D878B3391BA40DBBACCFA16DA84362DB29DC757D0D60A952979', 'cr_6639d89eaad80264bace2ac', NULL, 1800970135141);
INSERT INTO counter_flushes VALUES ('342d53f450104d98', 1, 1798378135154);
INSERT INTO endpoint_clocks VALUES ('ep_6639d89e8e1c6af3e30ed22', 1798378135096, NULL);
INSERT INTO attempt_results VALUES ('td_6639d89e9d934bba345a921', 1, '[1]');
