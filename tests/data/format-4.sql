-- {"key":"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a","operator_token":"sbo_08e6ccfa788bbc99","oauth_token":"sba_7b0de3f233740008315c4605b324c65622b7729b26c55bd01eb9cc241f210959","lease":{"id":"td_66384b41252a67b4c22678d","lease_token":"lt_d766c7abe7bf89d7d2c66ab124340b55"},"lane":{"token":"sbk_899f6d0b338bf9870ebedb4d7430d8914665474c991646a3de1ae4f7b5217713","mcp_url":"http://127.0.0.1:43881/mcp/lane-79ac711fb053398b-a4c3fbd2","webhook":{"ingest_url":"http://127.0.0.1:43881/webhooks/w/141e5689e69dffa86c09c13ff83acf31"}},"answers":{"/endpoints":[{"id":"ep_66384b411b39c7d742d28cb","slug":"lane-79ac711fb053398b-a4c3fbd2","agent_name":"lane 79ac711fb053398b","state":"active","queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"effective_lease_ttl_seconds":300,"created_at":"2026-12-26T07:51:08.155Z","last_seen_at":"2026-12-26T07:51:08.199Z"},{"id":"ep_66384b411ca5eb29b1f9b6b","slug":"lane-e79fdf31cf95b6e3-52cef2c3","agent_name":"lane e79fdf31cf95b6e3","state":"active","queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["lane-79ac711fb053398b-a4c3fbd2"],"expires_at":"2027-01-02T07:51:08.221Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"effective_lease_ttl_seconds":300,"created_at":"2026-12-26T07:51:08.161Z","last_seen_at":"2026-12-26T07:51:08.217Z"}],"/history":{"entries":[{"id":10,"at":"2026-12-26T07:51:08.259Z","actor":"operator:cr_66384b413230b85f0a3f510","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"approve_client","after":{"id":"cr_66384b41346d4b1a7b4f966","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}},{"id":9,"at":"2026-12-26T07:51:08.250Z","actor":"operator:cr_66384b413230b85f0a3f510","endpoint":null,"action":"sign_in","after":{"link_from":"cr_b52ff5cda941b3e7"}},{"id":8,"at":"2026-12-26T07:51:08.239Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"add_webhook_route","after":{"webhook_id":"wh_66384b411e0d16f2b6b12ff","target_endpoint_id":"ep_66384b411ca5eb29b1f9b6b","target_slug":"lane-e79fdf31cf95b6e3-52cef2c3"}},{"id":7,"at":"2026-12-26T07:51:08.222Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-e79fdf31cf95b6e3-52cef2c3","action":"edit","before":{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null},"after":{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-02T07:51:08.221Z","handoff_to":["lane-79ac711fb053398b-a4c3fbd2"],"max_in_flight":3}},{"id":6,"at":"2026-12-26T07:51:08.209Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":null,"action":"create_token","after":{"id":"cr_66384b412835d327f1cf4f5","name":"eb1cd51df9c1f027","kind":"operator","created_at":"2026-12-26T07:51:08.209Z"}},{"id":5,"at":"2026-12-26T07:51:08.206Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"create_notify_hook","after":{"hook_id":"hk_66384b41276d7254c9bf6fc","origin":"http://127.0.0.1:37765","queues":[],"types":["todo.ready","todo.dead_lettered"]}},{"id":4,"at":"2026-12-26T07:51:08.183Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"set_webhook_rules","before":{"rules":[],"params":{},"webhook_id":"wh_66384b411e0d16f2b6b12ff"},"after":{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_66384b411e0d16f2b6b12ff"}},{"id":3,"at":"2026-12-26T07:51:08.168Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"create_webhook","after":{"webhook_id":"wh_66384b411e0d16f2b6b12ff","source_type":"github","target_queue":"78cddce3c4a60738","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}},{"id":2,"at":"2026-12-26T07:51:08.162Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-e79fdf31cf95b6e3-52cef2c3","action":"vend","after":{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}},{"id":1,"at":"2026-12-26T07:51:08.157Z","actor":"operator:cr_b52ff5cda941b3e7","endpoint":"lane-79ac711fb053398b-a4c3fbd2","action":"vend","after":{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}}]},"/todos/td_66384b41252a67b4c22678d":{"id":"td_66384b41252a67b4c22678d","queue":"78cddce3c4a60738","source":"generic","kind":"webhook","title":"eb1cd51df9c1f027","state":"claimed","owner":"agent:ag_66384b411b3bbc080043dba","attempt":1,"max_attempts":5,"lease_expires_at":"2026-12-26T07:56:08.200Z","next_retry_at":null,"dead_letter":false,"created_at":"2026-12-26T07:51:08.196Z","payload_size":28,"payload":{"title":"eb1cd51df9c1f027"},"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"78cddce3c4a60738"}},"endpoint_id":"ep_66384b411b39c7d742d28cb","event_id":2,"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_66384b411b5779442714bd1","claimed_at":"2026-12-26T07:51:08.200Z","outcome":null,"disposition":null,"died":false,"attempt_seq":1,"state":null}],"attempts_total":1,"attempts_pruned":0},"/webhooks":{"webhooks":[{"webhook_id":"wh_66384b411e0d16f2b6b12ff","endpoint_id":"ep_66384b411b39c7d742d28cb","endpoint_slug":"lane-79ac711fb053398b-a4c3fbd2","source_type":"github","target_queue":"78cddce3c4a60738","trust_mode":"signed","secret_origin":"minted","secret_set":true,"trusted_actors":{"logins":[],"match":"sender"},"allow_all":false,"rule_count":1,"quarantined":1,"created_at":"2026-12-26T07:51:08.167Z","last_delivery_at":"2026-12-26T07:51:08.191Z","warning":"Nobody is trusted, so deliveries are held in quarantine: `switchboard webhook trust wh_66384b411e0d16f2b6b12ff NAME`."},{"webhook_id":"wh_66384b411cb8db2ceae7365","endpoint_id":"ep_66384b411ca5eb29b1f9b6b","endpoint_slug":"lane-e79fdf31cf95b6e3-52cef2c3","source_type":"generic","target_queue":"78cddce3c4a60738","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-26T07:51:08.161Z","last_delivery_at":"2026-12-26T07:51:08.212Z"},{"webhook_id":"wh_66384b411b622af1095b20d","endpoint_id":"ep_66384b411b39c7d742d28cb","endpoint_slug":"lane-79ac711fb053398b-a4c3fbd2","source_type":"generic","target_queue":"78cddce3c4a60738","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-26T07:51:08.156Z","last_delivery_at":"2026-12-26T07:51:08.196Z"}]},"/webhooks/wh_66384b411e0d16f2b6b12ff/rules":{"webhook_id":"wh_66384b411e0d16f2b6b12ff","source_type":"github","target_queue":"78cddce3c4a60738","rules":[{"id":"first","expr":"false","action":{"drop":true},"matches":0}],"params":{},"grant":{"queues":["78cddce3c4a60738"],"endpoints":["ep_66384b411b39c7d742d28cb","ep_66384b411ca5eb29b1f9b6b"]}},"/events/1":{"id":1,"provider":"github","event_type":"push","title":"github push","trust_mode":"signed","verified":true,"payload_size":85,"received_at":"2026-12-26T07:51:08.191Z","webhook_id":"wh_66384b411e0d16f2b6b12ff","routing":{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false}},"disposition":"quarantined","verify_detail":"hmac-sha256 of the body","source_ip":"2001:db8::875d:50dc","held":"untrusted_actor","todos":[],"headers":{"accept":"*/*","content-length":"85","host":"127.0.0.1:43881","x-forwarded-for":"2001:db8::875d:50dc","x-github-event":"push","x-hub-signature-256":"«redacted»"},"payload":"{\"sender\":{\"login\":\"stranger\"},\"title\":\"eb1cd51df9c1f027\",\"words\":\"2168b02256739b5b\"}"},"/quarantine":{"items":[{"event_id":1,"webhook_id":"wh_66384b411e0d16f2b6b12ff","reason":"untrusted_actor","title":"github push","actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"received_at":"2026-12-26T07:51:08.191Z","why":"stranger is not trusted"}]},"/hooks":{"hooks":[{"hook_id":"hk_66384b41276d7254c9bf6fc","endpoint":"lane-79ac711fb053398b-a4c3fbd2","url":"http://127.0.0.1:37765/ed97f1c2d9f51d3d","origin":"http://127.0.0.1:37765","queues":[],"types":["todo.ready","todo.dead_lettered"],"enabled":true,"consecutive_failures":0,"waiting":0,"created_by":"operator:cr_b52ff5cda941b3e7","created_at":"2026-12-26T07:51:08.205Z","disabled_reason":null,"last_status":null,"last_error":null,"last_attempt_at":null,"rotated_at":null}]},"/tokens":[{"id":"cr_66384b412835d327f1cf4f5","name":"eb1cd51df9c1f027","kind":"operator","created_at":"2026-12-26T07:51:08.209Z"},{"id":"cr_b52ff5cda941b3e7","name":"","kind":"operator","created_at":"1970-01-01T00:00:00.000Z"}],"/todos/td_66384b41290c46460d340f6":{"id":"td_66384b41290c46460d340f6","queue":"78cddce3c4a60738","source":"generic","kind":"webhook","title":"generic delivery","state":"failed","attempt":1,"max_attempts":5,"next_retry_at":"2026-12-26T07:51:38.218Z","dead_letter":false,"created_at":"2026-12-26T07:51:08.212Z","payload_size":26,"payload":{"n":18446744073709551615},"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"78cddce3c4a60738"}},"endpoint_id":"ep_66384b411ca5eb29b1f9b6b","event_id":3,"result":[1],"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_66384b411cb1caaa7c35fe0","claimed_at":"2026-12-26T07:51:08.215Z","ended_at":"2026-12-26T07:51:08.218Z","outcome":"failed","disposition":"retry_scheduled","died":false,"summary":"No","artifact":"mcp://notes/1","attempt_seq":1,"state":"failed","finished_at":"2026-12-26T07:51:08.218Z"}],"attempts_total":1,"attempts_pruned":0}},"at":1798271468345}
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
INSERT INTO owners VALUES ('own_b52ff5cda941b3e7', 0);
INSERT INTO agents VALUES ('ag_66384b411b3bbc080043dba', 'own_b52ff5cda941b3e7', 'lane 79ac711fb053398b');
INSERT INTO agents VALUES ('ag_66384b411ca75a89d3f31b0', 'own_b52ff5cda941b3e7', 'lane e79fdf31cf95b6e3');
INSERT INTO endpoints VALUES ('ep_66384b411b39c7d742d28cb', 'own_b52ff5cda941b3e7', 'ag_66384b411b3bbc080043dba', 'lane 79ac711fb053398b', 'lane-79ac711fb053398b-a4c3fbd2', '{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', '{}', 1798271468155, NULL);
INSERT INTO endpoints VALUES ('ep_66384b411ca5eb29b1f9b6b', 'own_b52ff5cda941b3e7', 'ag_66384b411ca75a89d3f31b0', 'lane e79fdf31cf95b6e3', 'lane-e79fdf31cf95b6e3-52cef2c3', '{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":["lane-79ac711fb053398b-a4c3fbd2"],"expires_at":"2027-01-02T07:51:08.221Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', '{}', 1798271468161, NULL);
INSERT INTO credentials VALUES ('cr_66384b4111f6f7c1a8a68fd', X'BD4463E56DED61769C050E39F0E022E43F4ACD54A90D877181C9F2591B6499C8', 'local', 'own_local', NULL, NULL, 'local login', NULL, NULL, NULL, 1798271468118, NULL);
INSERT INTO credentials VALUES ('cr_b52ff5cda941b3e7', X'8FCB31BCC9B7071019ADF06506242E54B969A84ABF6AB97AE6332016A196D550', 'operator', 'own_b52ff5cda941b3e7', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO credentials VALUES ('cr_66384b411b5779442714bd1', X'306D95EC4C04044E00CF0B4497A5D081AFA59F99A947FAD058F5DCD1EE84EF7B', 'key', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', NULL, NULL, NULL, NULL, NULL, 1798271468156, NULL);
INSERT INTO credentials VALUES ('cr_66384b411cb1caaa7c35fe0', X'4638530685896F0161A723574B6A7A546AE87B17315546D3D91F7AC46939A62A', 'key', 'own_b52ff5cda941b3e7', 'ep_66384b411ca5eb29b1f9b6b', NULL, NULL, NULL, NULL, NULL, 1798271468161, NULL);
INSERT INTO credentials VALUES ('cr_66384b41265574a1ffba7b1', X'91F38E3747200579515551FE50B546A2C85E7A566E567FE1B5FE780CF85EB736', 'todo_token', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 'cr_66384b411b5779442714bd1', NULL, '["get_todo","complete","fail","release","heartbeat"]', 'td_66384b41252a67b4c22678d', 1, 1798271468201, 1798357868200);
INSERT INTO credentials VALUES ('cr_66384b412835d327f1cf4f5', X'D488F60F410720109921AC204858FCF8C0D54F56E0CF52BA37C127D44D24954B', 'operator', 'own_b52ff5cda941b3e7', NULL, NULL, 'eb1cd51df9c1f027', NULL, NULL, NULL, 1798271468209, NULL);
INSERT INTO credentials VALUES ('cr_66384b413230b85f0a3f510', X'324A71E1A1E820C94178F71E5967C673D7C414BD91DDD9E3A5E6C47B644D34A0', 'browser', 'own_b52ff5cda941b3e7', NULL, 'cr_b52ff5cda941b3e7', NULL, NULL, NULL, NULL, 1798271468249, 1798314668249);
INSERT INTO credentials VALUES ('cr_66384b41346d4b1a7b4f966', X'27246363617F5AC23A55204D908982AE3B4D67534AB7DF6A36BDD43F60738A50', 'consent', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', NULL, 'Test client', '["complete"]', NULL, NULL, 1798271468259, NULL);
INSERT INTO credentials VALUES ('cr_66384b413531b215140a143', X'045CB6AF677E7A9AC740ECED22B1A653D19A4F86E6C99FF14BFAB2BE67CE18B7', 'oauth', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 'cr_66384b41346d4b1a7b4f966', NULL, '["complete"]', NULL, NULL, 1798271468262, 1798275068262);
INSERT INTO events VALUES (1, 'own_b52ff5cda941b3e7', 'wh_66384b411e0d16f2b6b12ff', X'565E81BE9BC4CFFA559157ADFD825998A4CF2F8729EF0A04FC3E207A690D1EB5', 'github', 'push', 'github push', 'signed', 'hmac-sha256 of the body', NULL, NULL, '2001:db8::875d:50dc', 85, 1798271468191, 'quarantined', '{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false}}');
INSERT INTO events VALUES (2, 'own_b52ff5cda941b3e7', 'wh_66384b411b622af1095b20d', X'1C1FDC6C75BA0109319B83B11EA7461AC71A31633179255784283D27686965F6', 'generic', NULL, 'eb1cd51df9c1f027', 'token', NULL, '7325d3dc1f404655', 'application/json', '2001:db8::875d:50dc', 28, 1798271468196, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"78cddce3c4a60738"}}');
INSERT INTO events VALUES (3, 'own_b52ff5cda941b3e7', 'wh_66384b411cb8db2ceae7365', X'F8B4506FE5A3C921BC4F8DB5D7B9F2AF49681AC5A1ACEF1422AEAD7FC9CE2986', 'generic', NULL, 'generic delivery', 'token', NULL, '52b0a9588816a71c', 'application/json', '2001:db8::875d:50dc', 26, 1798271468212, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"78cddce3c4a60738"}}');
INSERT INTO bodies VALUES (1, '{"accept":"*/*","content-length":"85","host":"127.0.0.1:43881","x-forwarded-for":"2001:db8::875d:50dc","x-github-event":"push","x-hub-signature-256":"«redacted»"}', X'7B2273656E646572223A7B226C6F67696E223A22737472616E676572227D2C227469746C65223A2265623163643531646639633166303237222C22776F726473223A2232313638623032323536373339623562227D', 1);
INSERT INTO bodies VALUES (2, '{"accept":"*/*","content-length":"28","content-type":"application/json","host":"127.0.0.1:43881","x-delivery-id":"7325d3dc1f404655","x-forwarded-for":"2001:db8::875d:50dc"}', X'7B227469746C65223A2265623163643531646639633166303237227D', 1);
INSERT INTO bodies VALUES (3, '{"accept":"*/*","content-length":"26","content-type":"application/json","host":"127.0.0.1:43881","x-delivery-id":"52b0a9588816a71c","x-forwarded-for":"2001:db8::875d:50dc"}', X'7B226E223A31383434363734343037333730393535313631357D', 1);
INSERT INTO todos VALUES ('td_66384b41252a67b4c22678d', 'ep_66384b411b39c7d742d28cb', '78cddce3c4a60738', 2, '{"source":"generic","kind":"webhook","payload_size":28}', 'eb1cd51df9c1f027', 1798271468196, 'claimed', 1798271768200, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_66384b411b5779442714bd1","token":"8f5c86387c4c6612b69b843d","fenced":true,"lease_seconds":300},"claimed_at":1798271468200}]', NULL);
INSERT INTO todos VALUES ('td_66384b41290c46460d340f6', 'ep_66384b411ca5eb29b1f9b6b', '78cddce3c4a60738', 3, '{"source":"generic","kind":"webhook","payload_size":26}', 'generic delivery', 1798271468212, 'retrying', 1798271498218, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_66384b411cb1caaa7c35fe0","token":"c8621beac5b7ebdff0424b32","lease_seconds":300},"claimed_at":1798271468215,"end":{"at":1798271468218,"outcome":"failed","disposition":"retry_scheduled","note":{"summary":"No","artifact":"mcp://notes/1"}}}]', '[1]');
INSERT INTO counters VALUES ('ep_66384b411b39c7d742d28cb', 'called', 'claim', 1798243200000, 1, 1798271468199);
INSERT INTO counters VALUES ('ep_66384b411b39c7d742d28cb', 'claimed', '78cddce3c4a60738', 1798268400000, 1, 1798271468200);
INSERT INTO counters VALUES ('ep_66384b411b39c7d742d28cb', 'created', '78cddce3c4a60738', 1798268400000, 1, 1798271468196);
INSERT INTO counters VALUES ('ep_66384b411b39c7d742d28cb', 'seen', '', 0, 1, 1798271468199);
INSERT INTO counters VALUES ('ep_66384b411ca5eb29b1f9b6b', 'called', 'claim', 1798243200000, 1, 1798271468214);
INSERT INTO counters VALUES ('ep_66384b411ca5eb29b1f9b6b', 'called', 'fail', 1798243200000, 1, 1798271468217);
INSERT INTO counters VALUES ('ep_66384b411ca5eb29b1f9b6b', 'claimed', '78cddce3c4a60738', 1798268400000, 1, 1798271468215);
INSERT INTO counters VALUES ('ep_66384b411ca5eb29b1f9b6b', 'created', '78cddce3c4a60738', 1798268400000, 1, 1798271468212);
INSERT INTO counters VALUES ('ep_66384b411ca5eb29b1f9b6b', 'seen', '', 0, 2, 1798271468217);
INSERT INTO counters VALUES ('wh_66384b411b622af1095b20d', 'delivered', 'routed', 0, 1, 1798271468196);
INSERT INTO counters VALUES ('wh_66384b411cb8db2ceae7365', 'delivered', 'routed', 0, 1, 1798271468212);
INSERT INTO counters VALUES ('wh_66384b411e0d16f2b6b12ff', 'delivered', 'quarantined', 0, 1, 1798271468191);
INSERT INTO history VALUES (1, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468157, 'operator:cr_b52ff5cda941b3e7', 'vend', NULL, NULL, NULL, '{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', NULL);
INSERT INTO history VALUES (2, 'own_b52ff5cda941b3e7', 'ep_66384b411ca5eb29b1f9b6b', 1798271468162, 'operator:cr_b52ff5cda941b3e7', 'vend', NULL, NULL, NULL, '{"queues":["78cddce3c4a60738"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null}', NULL);
INSERT INTO history VALUES (3, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468168, 'operator:cr_b52ff5cda941b3e7', 'create_webhook', NULL, NULL, NULL, '{"webhook_id":"wh_66384b411e0d16f2b6b12ff","source_type":"github","target_queue":"78cddce3c4a60738","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}', NULL);
INSERT INTO history VALUES (4, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468183, 'operator:cr_b52ff5cda941b3e7', 'set_webhook_rules', NULL, NULL, '{"rules":[],"params":{},"webhook_id":"wh_66384b411e0d16f2b6b12ff"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_66384b411e0d16f2b6b12ff"}', NULL);
INSERT INTO history VALUES (5, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468206, 'operator:cr_b52ff5cda941b3e7', 'create_notify_hook', NULL, NULL, NULL, '{"hook_id":"hk_66384b41276d7254c9bf6fc","origin":"http://127.0.0.1:37765","queues":[],"types":["todo.ready","todo.dead_lettered"]}', NULL);
INSERT INTO history VALUES (6, 'own_b52ff5cda941b3e7', NULL, 1798271468209, 'operator:cr_b52ff5cda941b3e7', 'create_token', NULL, NULL, NULL, '{"id":"cr_66384b412835d327f1cf4f5","name":"eb1cd51df9c1f027","kind":"operator","created_at":"2026-12-26T07:51:08.209Z"}', NULL);
INSERT INTO history VALUES (7, 'own_b52ff5cda941b3e7', 'ep_66384b411ca5eb29b1f9b6b', 1798271468222, 'operator:cr_b52ff5cda941b3e7', 'edit', NULL, NULL, '{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null}', '{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-02T07:51:08.221Z","handoff_to":["lane-79ac711fb053398b-a4c3fbd2"],"max_in_flight":3}', NULL);
INSERT INTO history VALUES (8, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468239, 'operator:cr_b52ff5cda941b3e7', 'add_webhook_route', NULL, NULL, NULL, '{"webhook_id":"wh_66384b411e0d16f2b6b12ff","target_endpoint_id":"ep_66384b411ca5eb29b1f9b6b","target_slug":"lane-e79fdf31cf95b6e3-52cef2c3"}', NULL);
INSERT INTO history VALUES (9, 'own_b52ff5cda941b3e7', NULL, 1798271468250, 'operator:cr_66384b413230b85f0a3f510', 'sign_in', NULL, NULL, NULL, '{"link_from":"cr_b52ff5cda941b3e7"}', NULL);
INSERT INTO history VALUES (10, 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 1798271468259, 'operator:cr_66384b413230b85f0a3f510', 'approve_client', NULL, NULL, NULL, '{"id":"cr_66384b41346d4b1a7b4f966","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}', NULL);
INSERT INTO marks VALUES ('ep_66384b411b39c7d742d28cb', 'rules wh_66384b411e0d16f2b6b12ff', 1798271468171);
INSERT INTO marks VALUES ('ep_66384b411ca5eb29b1f9b6b', 'clock *', 1798271468221);
INSERT INTO webhooks VALUES ('wh_66384b411b622af1095b20d', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 'generic', '78cddce3c4a60738', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798271468156, NULL);
INSERT INTO webhooks VALUES ('wh_66384b411cb8db2ceae7365', 'own_b52ff5cda941b3e7', 'ep_66384b411ca5eb29b1f9b6b', 'generic', '78cddce3c4a60738', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798271468161, NULL);
INSERT INTO webhooks VALUES ('wh_66384b411e0d16f2b6b12ff', 'own_b52ff5cda941b3e7', 'ep_66384b411b39c7d742d28cb', 'github', '78cddce3c4a60738', 'minted', '{"logins":[],"match":"sender"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{}}', 'operator:cr_b52ff5cda941b3e7', 0, 1798271468167, NULL);
INSERT INTO ingest_keys VALUES (X'E49C26082770A4ACA42707085F061AABC204A238220B81CC9A353D1C9BD46760', 'wh_66384b411b622af1095b20d', X'D86756D2C61C99CDAF2300F3AE596583B203D5D832F422E53CEF900943F2EF141C0F22047F12739FA197E006D727D6E246E3AE15FA30C6599EEBFE720DA5DDA2D2112DBA8BD6081B', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'58881BC7053F7EA32A0FE64B042175EAFA2F695C775E5B90AC068D9EE9ADB652', 'wh_66384b411cb8db2ceae7365', X'5CDB34A3E3E4806FBC29433FB4937EA917E1704D688761396E9CF40EA628F18BAF038AEF3454FDDFF3FD6732E71CBA259439A5FE981B6C4BE0F87FDF562E41BE64F8A962ED88A323', NULL, NULL);
INSERT INTO ingest_keys VALUES (X'48A3EE2EDCBD71958669D39AF20D7E161320B613DD87D4FCFF8FD1A5D7F2D13D', 'wh_66384b411e0d16f2b6b12ff', X'BBC5C9149B531DACA55F62497E17687FDBB06C9981E37F897AF365C3518A41CE829A9B64D2D835E56FFF8AF44847E08041926D381E071912A00A37CEF30692D54CF5C8B2CC189053', X'9DEECF752C7CCD69CC105503EBC87F31EEA035E4180C42FD71BA870C022F491671F694FC1B5144AD1552BA8EB129EB7D3AB42D5151FFA34C7D3BC93D27178CF7C165349EA1B2A04BB2C6810AC0F6C63E959D705D83C6374DC2A6', NULL);
INSERT INTO routes VALUES (1, 'wh_66384b411e0d16f2b6b12ff', 'ep_66384b411ca5eb29b1f9b6b', 'operator:cr_b52ff5cda941b3e7', 1798271468239);
INSERT INTO holds VALUES (1, 'wh_66384b411e0d16f2b6b12ff', 'untrusted_actor', NULL, NULL);
INSERT INTO hooks VALUES ('hk_66384b41276d7254c9bf6fc', 'ep_66384b411b39c7d742d28cb', X'49EE037EEE3D95140F1042A4DA73C9C918D92D84D211A4B6DFF2270B456272CA2A9AB31878FB2E1A5A86E15898AB3911889F2CEFF0BCA58E80A0D9A54D2A60C9CBDEE68764FECB6E5A682C3C1E0574', 'http://127.0.0.1:37765', '[]', '["todo.ready","todo.dead_lettered"]', X'0159841EECEB3A90F3CC6B1DDDAB8338CDA503C48BD0116CB2B682ACC9177F58201A49003F8264F175E9C5D0EB3032EB2C8C8673FEEEEEAE36288651528277A0DFB63C23A0423B025702B90CEA6F23A8B7874156CE9F833F2F95', NULL, 'operator:cr_b52ff5cda941b3e7', 1798271468205, NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO oauth_clients VALUES ('cl_66384b41306288751148009', 'Test client', '["http://127.0.0.1:1/callback"]', 1813823468262);
INSERT INTO oauth_clients VALUES ('cl_66384b4133127760d537ec4', 'Test client', '["http://127.0.0.1:1/callback"]', 1798876268253);
INSERT INTO consents VALUES ('cr_66384b41346d4b1a7b4f966', 'cl_66384b41306288751148009', X'3A30577FC30C5F88F7CBEFC861257758196A6B27D31BAC3FD4A4EC17704394E7', 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM', 'http://127.0.0.1:1/callback', 1798271468262, 1800863468262);
INSERT INTO refresh_tokens VALUES (X'0799505777E22542400CD99B5378A2156C770BCC8456AF939F9C51CC643C5FD8', 'cr_66384b41346d4b1a7b4f966', NULL, 1800863468262);
