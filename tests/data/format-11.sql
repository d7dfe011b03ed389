-- {"key":"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a","operator_token":"sbo_104056900cd36fae","oauth_token":"sba_9ee5e5632e2035cc1582505782d6a1e20f730e69cc3052f0a878292daba723d9","lease":{"id":"td_663e8519dc520f5cbb37677","lease_token":"lt_7fc0253444d327f1510258216319abd4"},"lane":{"token":"sbk_4eed9d454a9cbe9c2ddd678822e603e599792c0715da48964fa0a05404b0eeec","mcp_url":"http://127.0.0.1:37523/mcp/endpoint-d6978a0343f70716-eabbb564","webhook":{"ingest_url":"http://127.0.0.1:37523/webhooks/w/33299e4de7acf2d15e44f58dc2d56993"}},"answers":{"/endpoints":[{"id":"ep_663e8519bfeba59fefbe484","slug":"endpoint-d6978a0343f70716-eabbb564","agent_name":"endpoint d6978a0343f70716","state":"active","queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[],"effective_lease_ttl_seconds":300,"created_at":"2026-12-31T06:41:53.003Z","last_seen_at":"2026-12-31T06:41:53.132Z","version":1},{"id":"ep_663e8519c491595444ed682","slug":"endpoint-613cdc7a6ecb1143-bd580013","agent_name":"endpoint 613cdc7a6ecb1143","state":"active","queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":["endpoint-d6978a0343f70716-eabbb564"],"expires_at":"2027-01-07T06:41:53.217Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[],"effective_lease_ttl_seconds":300,"created_at":"2026-12-31T06:41:53.022Z","last_seen_at":"2026-12-31T06:41:53.196Z","version":2}],"/history":{"entries":[{"id":10,"at":"2026-12-31T06:41:53.332Z","actor":"operator:cr_663e851a08729ded6256268","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"approve_client","after":{"id":"cr_663e851a0ff3aba2b2bb780","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}},{"id":9,"at":"2026-12-31T06:41:53.301Z","actor":"operator:cr_663e851a08729ded6256268","actor_name":"cr_e6b7710076083c0e","endpoint":null,"action":"sign_in","after":{"link_from":"cr_e6b7710076083c0e"}},{"id":8,"at":"2026-12-31T06:41:53.252Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"add_webhook_route","after":{"webhook_id":"wh_663e8519c72a5fb1aec7124","target_endpoint_id":"ep_663e8519c491595444ed682","target_slug":"endpoint-613cdc7a6ecb1143-bd580013"}},{"id":7,"at":"2026-12-31T06:41:53.222Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-613cdc7a6ecb1143-bd580013","action":"edit","before":{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null},"after":{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-07T06:41:53.217Z","handoff_to":["endpoint-d6978a0343f70716-eabbb564"],"max_in_flight":3}},{"id":6,"at":"2026-12-31T06:41:53.159Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":null,"action":"create_token","after":{"id":"cr_663e8519e5d20432d34a1fa","name":"72c8d57421cc053d","kind":"operator","role":"admin","made_by":"cr_e6b7710076083c0e","created_at":"2026-12-31T06:41:53.159Z"}},{"id":5,"at":"2026-12-31T06:41:53.148Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"create_notify_hook","after":{"hook_id":"hk_663e8519e31a03f5d8d682f","origin":"http://127.0.0.1:44371","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"]}},{"id":4,"at":"2026-12-31T06:41:53.087Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"set_webhook_rules","before":{"rules":[],"params":{},"webhook_id":"wh_663e8519c72a5fb1aec7124"},"after":{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_663e8519c72a5fb1aec7124"}},{"id":3,"at":"2026-12-31T06:41:53.034Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"create_webhook","after":{"webhook_id":"wh_663e8519c72a5fb1aec7124","source_type":"github","target_queue":"4c2b81d5bbe4b38f","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}},{"id":2,"at":"2026-12-31T06:41:53.024Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-613cdc7a6ecb1143-bd580013","action":"vend","after":{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}},{"id":1,"at":"2026-12-31T06:41:53.009Z","actor":"operator:cr_e6b7710076083c0e","actor_name":"cr_e6b7710076083c0e","endpoint":"endpoint-d6978a0343f70716-eabbb564","action":"vend","after":{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}}]},"/todos/td_663e8519dc520f5cbb37677":{"id":"td_663e8519dc520f5cbb37677","queue":"4c2b81d5bbe4b38f","source":"generic","kind":"webhook","title":"72c8d57421cc053d","priority":"normal","state":"claimed","owner":"agent:ag_663e8519bfe9f6a0fe181be","attempt":1,"max_attempts":5,"lease_expires_at":"2026-12-31T06:46:53.136Z","next_retry_at":null,"dead_letter":false,"created_at":"2026-12-31T06:41:53.120Z","payload_size":28,"endpoint_id":"ep_663e8519bfeba59fefbe484","event_id":2,"attempts_total":1,"attempts_pruned":0,"actions":[],"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_663e8519c00f87664bf52ca","claimed_at":"2026-12-31T06:41:53.136Z","outcome":null,"disposition":null,"died":false,"attempt_seq":1,"state":null}],"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"4c2b81d5bbe4b38f"}},"payload":{"title":"72c8d57421cc053d"}},"/webhooks":{"webhooks":[{"webhook_id":"wh_663e8519c72a5fb1aec7124","endpoint_id":"ep_663e8519bfeba59fefbe484","endpoint_slug":"endpoint-d6978a0343f70716-eabbb564","source_type":"github","target_queue":"4c2b81d5bbe4b38f","trust_mode":"signed","secret_origin":"minted","secret_set":true,"trusted_actors":{"logins":[],"match":"sender"},"allow_all":false,"rule_count":1,"quarantined":1,"created_at":"2026-12-31T06:41:53.033Z","last_delivery_at":"2026-12-31T06:41:53.112Z","warning":"Nobody is trusted, so deliveries are held in quarantine: `switchboard webhook trust wh_663e8519c72a5fb1aec7124 NAME`.","version":3},{"webhook_id":"wh_663e8519c4ad4a7e322831e","endpoint_id":"ep_663e8519c491595444ed682","endpoint_slug":"endpoint-613cdc7a6ecb1143-bd580013","source_type":"generic","target_queue":"4c2b81d5bbe4b38f","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-31T06:41:53.023Z","last_delivery_at":"2026-12-31T06:41:53.173Z","version":1},{"webhook_id":"wh_663e8519c017801bffecc00","endpoint_id":"ep_663e8519bfeba59fefbe484","endpoint_slug":"endpoint-d6978a0343f70716-eabbb564","source_type":"generic","target_queue":"4c2b81d5bbe4b38f","trust_mode":"token","secret_origin":"none","secret_set":false,"allow_all":false,"rule_count":0,"quarantined":0,"created_at":"2026-12-31T06:41:53.005Z","last_delivery_at":"2026-12-31T06:41:53.120Z","version":1}]},"/webhooks/wh_663e8519c72a5fb1aec7124/rules":{"webhook_id":"wh_663e8519c72a5fb1aec7124","source_type":"github","target_queue":"4c2b81d5bbe4b38f","rules":[{"id":"first","expr":"false","action":{"drop":true},"matches":0}],"params":{},"grant":{"queues":["4c2b81d5bbe4b38f"],"endpoints":["ep_663e8519bfeba59fefbe484","ep_663e8519c491595444ed682"]},"version":3},"/events/1":{"id":1,"provider":"github","event_type":"push","title":"github push","trust_mode":"signed","verified":true,"payload_size":85,"received_at":"2026-12-31T06:41:53.112Z","webhook_id":"wh_663e8519c72a5fb1aec7124","routing":{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"gate_reason":"stranger is not trusted"},"disposition":"quarantined","verify_detail":"hmac-sha256 of the body","source_ip":"2001:db8::30ef:a7db","held":"untrusted_actor","todos":[],"headers":{"accept":"*/*","content-length":"85","host":"127.0.0.1:37523","x-forwarded-for":"2001:db8::30ef:a7db","x-github-event":"push","x-hub-signature-256":"«redacted»"},"payload":"{\"sender\":{\"login\":\"stranger\"},\"title\":\"72c8d57421cc053d\",\"words\":\"934bdddd1b814579\"}"},"/quarantine":{"items":[{"event_id":1,"webhook_id":"wh_663e8519c72a5fb1aec7124","reason":"untrusted_actor","title":"github push","actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"received_at":"2026-12-31T06:41:53.112Z","why":"stranger is not trusted"}]},"/hooks":{"hooks":[{"hook_id":"hk_663e8519e31a03f5d8d682f","endpoint":"endpoint-d6978a0343f70716-eabbb564","url":"http://127.0.0.1:44371/441bb629db709d59","origin":"http://127.0.0.1:44371","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"],"enabled":true,"consecutive_failures":0,"waiting":0,"created_by":"operator:cr_e6b7710076083c0e","created_at":"2026-12-31T06:41:53.148Z","disabled_reason":null,"last_status":null,"last_error":null,"last_attempt_at":null,"rotated_at":null}]},"/tokens":[{"id":"cr_663e8519e5d20432d34a1fa","name":"72c8d57421cc053d","kind":"operator","role":"admin","made_by":"cr_e6b7710076083c0e","created_at":"2026-12-31T06:41:53.159Z"},{"id":"cr_e6b7710076083c0e","name":"","kind":"operator","role":"admin","created_at":"1970-01-01T00:00:00.000Z"}],"/todos/td_663e8519e9512943dcbb5e6":{"id":"td_663e8519e9512943dcbb5e6","queue":"4c2b81d5bbe4b38f","source":"generic","kind":"webhook","title":"generic delivery","priority":"normal","state":"failed","attempt":1,"max_attempts":5,"next_retry_at":"2026-12-31T06:42:23.199Z","dead_letter":false,"created_at":"2026-12-31T06:41:53.173Z","payload_size":26,"endpoint_id":"ep_663e8519c491595444ed682","event_id":3,"attempts_total":1,"attempts_pruned":0,"actions":[],"result":[1],"attempts":[{"seq":1,"attempt":1,"claimer_kind":"key","credential_id":"cr_663e8519c4a69bce58066b2","claimed_at":"2026-12-31T06:41:53.187Z","ended_at":"2026-12-31T06:41:53.199Z","outcome":"failed","disposition":"retry_scheduled","died":false,"summary":"No","artifact":"mcp://notes/1","attempt_seq":1,"state":"failed","finished_at":"2026-12-31T06:41:53.199Z","result":[1]}],"routing":{"stage":"default","cause":"no_match_default","action":{"queue":"4c2b81d5bbe4b38f"}},"payload":{"n":18446744073709551615}}},"at":1798699313572}
PRAGMA foreign_keys = OFF;
CREATE TABLE installation (format INTEGER NOT NULL, clock_shift INTEGER NOT NULL, key_check BLOB);
CREATE TABLE owners (
    id TEXT PRIMARY KEY,
    suspended INTEGER NOT NULL DEFAULT 0
, email TEXT);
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
, role TEXT NOT NULL DEFAULT 'admin', member_email TEXT, made_by TEXT, approved_from TEXT);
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
, subject TEXT, duplicates INTEGER NOT NULL DEFAULT 0, last_duplicate_at INTEGER);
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
, subject TEXT, priority INTEGER NOT NULL DEFAULT 1, webhook_id TEXT, rule_id TEXT, succession TEXT, not_before INTEGER, place_in_line INTEGER, canceled INTEGER NOT NULL DEFAULT 0, superseded_by TEXT, pinned_sha TEXT, staged_seq INTEGER, awaits_actions_of TEXT);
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
, by_agent INTEGER NOT NULL DEFAULT 0, file_hash TEXT, actor_name TEXT, member_email TEXT);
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
, version INTEGER NOT NULL DEFAULT 1, hmac TEXT, rules_saved_at INTEGER, link TEXT, name TEXT, earlier_trust TEXT);
CREATE INDEX webhooks_by_endpoint ON webhooks (endpoint_id);
CREATE INDEX webhooks_by_owner ON webhooks (owner_id, id);
CREATE TABLE ingest_keys (
    token_hash BLOB PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    sealed_token BLOB NOT NULL,
    sealed_secret BLOB,
    expires_at INTEGER
, made_by_agent INTEGER NOT NULL DEFAULT 0);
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
, format TEXT NOT NULL DEFAULT 'standard', name TEXT);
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
, user_code_hash BLOB);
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
CREATE INDEX history_by_todo ON history (todo_id, id) WHERE todo_id IS NOT NULL AND action <> 'push';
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
    skipped INTEGER NOT NULL DEFAULT 0, origin TEXT,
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
    topic TEXT NOT NULL DEFAULT '', -- which of them; empty for all
    dismissed_at INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, kind, topic)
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
CREATE TABLE connections (
    id TEXT PRIMARY KEY,
    owner_id TEXT NOT NULL REFERENCES owners,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,          -- github, gitea
    url TEXT NOT NULL,
    app_id INTEGER,              -- null unless it is a GitHub App
    sealed_secret BLOB NOT NULL, -- the token, or the App's private key
    login TEXT,                  -- null until the forge has said
    created_at INTEGER NOT NULL,
    UNIQUE (owner_id, name)
);
CREATE INDEX webhooks_linked ON webhooks (owner_id, id) WHERE link IS NOT NULL;
CREATE TABLE installed_hooks (
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    repo TEXT NOT NULL,       -- in lower case
    hook_id INTEGER NOT NULL, -- the forge's own
    key_hash BLOB NOT NULL,   -- identifies the URL and the secret that the hook was given
    PRIMARY KEY (webhook_id, connection_id, repo)
);
CREATE TABLE footprints (
    action_id TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    repo TEXT NOT NULL,      -- in lower case
    footprint TEXT NOT NULL, -- JSON. The next three columns repeat what it is found by.
    number INTEGER,
    branch TEXT,
    sha TEXT,
    began_at INTEGER NOT NULL,
    settles_at INTEGER NOT NULL -- after this, only an echo that names the footprint can match it
);
CREATE INDEX footprints_by_number ON footprints (connection_id, repo, number, began_at)
    WHERE number IS NOT NULL;
CREATE INDEX footprints_by_branch ON footprints (connection_id, repo, branch, began_at)
    WHERE branch IS NOT NULL;
CREATE INDEX footprints_by_sha ON footprints (connection_id, repo, sha, began_at)
    WHERE sha IS NOT NULL;
CREATE INDEX footprints_by_age ON footprints (settles_at);
CREATE TABLE label_echoes (
    action_id TEXT NOT NULL REFERENCES footprints ON DELETE CASCADE,
    webhook_id TEXT NOT NULL,
    label TEXT NOT NULL, -- in lower case
    event_id INTEGER NOT NULL,
    PRIMARY KEY (action_id, webhook_id, label)
);
CREATE TABLE echo_streaks (
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    subject TEXT NOT NULL,                                        -- empty if they had none
    todos INTEGER NOT NULL,
    event_id INTEGER NOT NULL REFERENCES events ON DELETE CASCADE, -- the latest of them
    PRIMARY KEY (webhook_id, subject)
);
CREATE INDEX echo_streaks_by_event ON echo_streaks (event_id);
CREATE TABLE actions (
    id TEXT PRIMARY KEY,
    todo_id TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    position INTEGER NOT NULL, -- the order in which its todo's actions were staged
    attempt_seq INTEGER NOT NULL,
    owner_id TEXT NOT NULL,
    endpoint_id TEXT NOT NULL, -- the one that staged it, wherever its todo is moved later
    verb TEXT NOT NULL,
    state TEXT NOT NULL,       -- staged, awaiting_approval, queued, sent, failed, rejected, discarded
    origin TEXT NOT NULL,      -- JSON
    reach TEXT NOT NULL,       -- the same for all origins that stand or fall together
    subject TEXT,
    marker TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL, -- when it entered its state
    has_begun INTEGER NOT NULL DEFAULT 0, -- the forge may have been called
    pushed_sha TEXT,           -- a proposal's commit, once it is on its branch
    approval_reason TEXT,
    url TEXT,
    error TEXT
, actor TEXT, actor_name TEXT);
CREATE INDEX actions_by_todo ON actions (todo_id);
CREATE INDEX actions_by_state ON actions (state, owner_id, (id || ''));
CREATE INDEX actions_by_endpoint ON actions (endpoint_id, state, ('' || id));
CREATE INDEX actions_unsent_by_subject ON actions (subject, (endpoint_id || ''))
    WHERE subject IS NOT NULL AND state IN ('queued', 'awaiting_approval');
CREATE TABLE action_contents (
    action_id TEXT PRIMARY KEY REFERENCES actions ON DELETE CASCADE,
    content TEXT NOT NULL -- JSON
);
CREATE TABLE own_branches (
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    repo TEXT NOT NULL, -- in lower case
    number INTEGER NOT NULL,
    branch TEXT NOT NULL,
    endpoint_id TEXT NOT NULL,
    PRIMARY KEY (connection_id, repo, number)
) WITHOUT ROWID;
CREATE INDEX todos_awaiting_actions ON todos (awaits_actions_of)
    WHERE awaits_actions_of IS NOT NULL;
CREATE TABLE model_usage (
    todo_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    minute INTEGER NOT NULL, -- Whole minutes since 1970
    endpoint_id TEXT NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    subject TEXT,
    at INTEGER NOT NULL, -- The latest report of that minute
    requests INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    PRIMARY KEY (todo_id, seq, minute)
);
CREATE INDEX model_usage_by_endpoint ON model_usage (endpoint_id, at);
CREATE INDEX model_usage_by_time ON model_usage (at);
CREATE TABLE log_pieces (
    todo_id TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    start_offset INTEGER NOT NULL,
    end_offset INTEGER NOT NULL,
    content BLOB NOT NULL, -- UTF-8
    PRIMARY KEY (todo_id, seq, end_offset)
);
CREATE UNIQUE INDEX webhooks_by_name ON webhooks (owner_id, name) WHERE name IS NOT NULL;
CREATE TABLE fleet_objects (
    owner_id TEXT NOT NULL REFERENCES owners,
    kind TEXT NOT NULL,  -- connection, endpoint, webhook, hook, schedule
    name TEXT NOT NULL,
    object_id TEXT NOT NULL,
    spec TEXT NOT NULL,  -- JSON: its table in the file, which holds no secret
    expires_at INTEGER,  -- the end that an endpoint's ttl led to
    secret_digest BLOB,  -- a keyed hash of the secret that the file last led to
    PRIMARY KEY (owner_id, kind, name)
);
CREATE TABLE polls (
    id TEXT PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    repo TEXT NOT NULL,          -- in lower case
    created_at INTEGER NOT NULL, -- when polling was turned on
    place TEXT,                  -- JSON: how far it has read. Null until the forge first answers.
    due_at INTEGER NOT NULL,
    lease TEXT,                  -- names the round that is under way on some node
    leased_until INTEGER NOT NULL,
    succeeded_at INTEGER,
    failures INTEGER NOT NULL,   -- rounds in a row that were cut short
    problem TEXT,                -- what went wrong in the last round
    UNIQUE (webhook_id, repo)
);
CREATE INDEX polls_due ON polls (due_at);
CREATE TABLE polled_items (
    poll_id TEXT NOT NULL REFERENCES polls ON DELETE CASCADE,
    item TEXT NOT NULL, -- a number, or a commit's id
    seen TEXT NOT NULL, -- JSON
    PRIMARY KEY (poll_id, item)
);
CREATE TABLE members (
    owner_id TEXT NOT NULL REFERENCES owners,
    email TEXT NOT NULL,
    role TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    added_by TEXT NOT NULL, -- a name, as history has it
    PRIMARY KEY (owner_id, email)
);
CREATE INDEX members_by_email ON members (email);
CREATE INDEX credentials_by_member ON credentials (owner_id, member_email)
    WHERE member_email IS NOT NULL;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES credentials ON DELETE CASCADE,
    browser_hash BLOB NOT NULL, -- the same for all the sessions of one browser
    issuer TEXT,                -- these three are null for a session that began with a link
    subject TEXT,
    email TEXT
);
CREATE INDEX sessions_by_browser ON sessions (browser_hash);
CREATE INDEX consents_by_user_code ON consents (user_code_hash) WHERE user_code_hash IS NOT NULL;
CREATE INDEX history_by_member ON history (owner_id, member_email) WHERE member_email IS NOT NULL;
CREATE TABLE sent_forms (
    hash BLOB PRIMARY KEY,
    settled_at INTEGER, -- null while it is being carried out
    location TEXT,      -- where it led; null if its answer was a page that shows once
    expires_at INTEGER NOT NULL
);
CREATE INDEX sent_forms_by_expiry ON sent_forms (expires_at);
CREATE TABLE search_segments (
    number INTEGER PRIMARY KEY,
    row_count INTEGER NOT NULL, -- its events and their todos
    oldest_todo_id TEXT,
    newest_todo_id TEXT
);
CREATE TABLE search_slices (
    id INTEGER PRIMARY KEY,
    bits BLOB NOT NULL
);
CREATE TABLE late_todos (
    todo_id TEXT PRIMARY KEY REFERENCES todos ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO installation VALUES (11, 0, X'FBF3F707175E1E724D6EE442DED3FE36E610B991A7C4F41EE79CE97238AEA90A');
INSERT INTO owners VALUES ('own_local', 0, NULL);
INSERT INTO owners VALUES ('own_e6b7710076083c0e', 0, NULL);
INSERT INTO agents VALUES ('ag_663e8519bfe9f6a0fe181be', 'own_e6b7710076083c0e', 'endpoint d6978a0343f70716');
INSERT INTO agents VALUES ('ag_663e8519c48f5520bbc9254', 'own_e6b7710076083c0e', 'endpoint 613cdc7a6ecb1143');
INSERT INTO endpoints VALUES ('ep_663e8519bfeba59fefbe484', 'own_e6b7710076083c0e', 'ag_663e8519bfe9f6a0fe181be', 'endpoint d6978a0343f70716', 'endpoint-d6978a0343f70716-eabbb564', '{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}', '{}', 1798699313003, NULL, 1);
INSERT INTO endpoints VALUES ('ep_663e8519c491595444ed682', 'own_e6b7710076083c0e', 'ag_663e8519c48f5520bbc9254', 'endpoint 613cdc7a6ecb1143', 'endpoint-613cdc7a6ecb1143-bd580013', '{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":["endpoint-d6978a0343f70716-eabbb564"],"expires_at":"2027-01-07T06:41:53.217Z","default_lease_ttl_seconds":null,"max_in_flight":3,"claim_budget":{"claims":9,"window_seconds":60},"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}', '{}', 1798699313022, NULL, 2);
INSERT INTO credentials VALUES ('cr_663e8519ace52b7fcd8b6f2', X'7C34076DE753D82EE65518E525EAFFCC6943233260CB94E02A41DFBFA8E1A657', 'local', 'own_local', NULL, NULL, 'local login', NULL, NULL, NULL, 1798699312926, NULL, 'admin', NULL, NULL, NULL);
INSERT INTO credentials VALUES ('cr_e6b7710076083c0e', X'D0A3BD2B44BAFEF44AE5BB1653074BE3971D9806875883FCA2CB67C812EA15C8', 'operator', 'own_e6b7710076083c0e', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 'admin', NULL, NULL, NULL);
INSERT INTO credentials VALUES ('cr_663e8519c00f87664bf52ca', X'16BEA0B424C2CC6B2533F49A286E9773F565241A82A3350E29D61754B5808907', 'key', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', NULL, NULL, NULL, NULL, NULL, 1798699313004, NULL, 'admin', NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO credentials VALUES ('cr_663e8519c4a69bce58066b2', X'0E1695788CB0819630040589D1CCF01B3C025045FA3231B9681629095AFB954B', 'key', 'own_e6b7710076083c0e', 'ep_663e8519c491595444ed682', NULL, NULL, NULL, NULL, NULL, 1798699313023, NULL, 'admin', NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO credentials VALUES ('cr_663e8519e0611d507aace07', X'EA8826B563CAC6E8BF1F027CC95FC5A8557F91DD726F553EE5D4C346AA1E96D6', 'todo_token', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 'cr_663e8519c00f87664bf52ca', NULL, '["get_todo","complete","fail","release","heartbeat","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"]', 'td_663e8519dc520f5cbb37677', 1, 1798699313137, 1798785713136, 'admin', NULL, NULL, NULL);
INSERT INTO credentials VALUES ('cr_663e8519e5d20432d34a1fa', X'1D812D7F844BADEA472DE907B8CC350DA8B9701E3DECACB792F59F2646A2DF3B', 'operator', 'own_e6b7710076083c0e', NULL, NULL, '72c8d57421cc053d', NULL, NULL, NULL, 1798699313159, NULL, 'admin', NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO credentials VALUES ('cr_663e851a08729ded6256268', X'673869C6D11C4058668059A5EDE53D90D930CF4AEABA59846CE5254791CD6F33', 'browser', 'own_e6b7710076083c0e', NULL, 'cr_e6b7710076083c0e', NULL, NULL, NULL, NULL, 1798699313301, 1798742513301, 'admin', NULL, NULL, NULL);
INSERT INTO credentials VALUES ('cr_663e851a0ff3aba2b2bb780', X'28DCA90AC852A51823C57F0EF8C816DF791D47DEF62E94F655F19AF12F4EB7EC', 'consent', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', NULL, 'Test client', '["complete"]', NULL, NULL, 1798699313332, NULL, 'admin', NULL, 'cr_e6b7710076083c0e', '2001:db8::dabd:e548');
INSERT INTO credentials VALUES ('cr_663e851a125d70bb2b6e889', X'936B7A11A17876A9EE503F49777D0DE4ED822F5B24D3ADB6647F17F800E72A87', 'oauth', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 'cr_663e851a0ff3aba2b2bb780', NULL, '["complete"]', NULL, NULL, 1798699313342, 1798702913341, 'admin', NULL, NULL, NULL);
INSERT INTO events VALUES (1, 'own_e6b7710076083c0e', 'wh_663e8519c72a5fb1aec7124', X'AA998186AEC2B1DDA8456B48E2C3810DC3BEF3D6B9502A52DC2815F1BC4B0CED', 'github', 'push', 'github push', 'signed', 'hmac-sha256 of the body', NULL, NULL, '2001:db8::30ef:a7db', 85, 1798699313112, 'quarantined', '{"stage":"trust_gate","cause":"untrusted_actor","action":{"quarantine":true},"actor":{"sender":"stranger","author":null,"sender_trusted":false,"author_trusted":false,"trusted":false},"gate_reason":"stranger is not trusted"}', NULL, 0, NULL);
INSERT INTO events VALUES (2, 'own_e6b7710076083c0e', 'wh_663e8519c017801bffecc00', X'243C25311AC864204AD68A2A024371AC9652C4836537F953D0D06EE207211501', 'generic', NULL, '72c8d57421cc053d', 'token', NULL, '95f7a57c8bb87498', 'application/json', '2001:db8::30ef:a7db', 28, 1798699313120, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"4c2b81d5bbe4b38f"}}', NULL, 0, NULL);
INSERT INTO events VALUES (3, 'own_e6b7710076083c0e', 'wh_663e8519c4ad4a7e322831e', X'91A60638242892B880B1B37F3D029C56CC61BF92CD2DF7A6DFBF3985AFB584D5', 'generic', NULL, 'generic delivery', 'token', NULL, 'd3644b9513da533d', 'application/json', '2001:db8::30ef:a7db', 26, 1798699313173, 'routed', '{"stage":"default","cause":"no_match_default","action":{"queue":"4c2b81d5bbe4b38f"}}', NULL, 0, NULL);
INSERT INTO bodies VALUES (1, '{"accept":"*/*","content-length":"85","host":"127.0.0.1:37523","x-forwarded-for":"2001:db8::30ef:a7db","x-github-event":"push","x-hub-signature-256":"«redacted»"}', X'7B2273656E646572223A7B226C6F67696E223A22737472616E676572227D2C227469746C65223A2237326338643537343231636330353364222C22776F726473223A2239333462646464643162383134353739227D', 1);
INSERT INTO bodies VALUES (2, '{"accept":"*/*","content-length":"28","content-type":"application/json","host":"127.0.0.1:37523","x-delivery-id":"95f7a57c8bb87498","x-forwarded-for":"2001:db8::30ef:a7db"}', X'7B227469746C65223A2237326338643537343231636330353364227D', 1);
INSERT INTO bodies VALUES (3, '{"accept":"*/*","content-length":"26","content-type":"application/json","host":"127.0.0.1:37523","x-delivery-id":"d3644b9513da533d","x-forwarded-for":"2001:db8::30ef:a7db"}', X'7B226E223A31383434363734343037333730393535313631357D', 1);
INSERT INTO todos VALUES ('td_663e8519dc520f5cbb37677', 'ep_663e8519bfeba59fefbe484', '4c2b81d5bbe4b38f', 2, '{"source":"generic","kind":"webhook","payload_size":28}', '72c8d57421cc053d', 1798699313120, 'claimed', 1798699613136, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_663e8519c00f87664bf52ca","token":"6ae38d7b58ed94c88b04cd22","fenced":true,"lease_seconds":300},"claimed_at":1798699313136}]', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO todos VALUES ('td_663e8519e9512943dcbb5e6', 'ep_663e8519c491595444ed682', '4c2b81d5bbe4b38f', 3, '{"source":"generic","kind":"webhook","payload_size":26}', 'generic delivery', 1798699313173, 'retrying', 1798699343199, NULL, 1, 1, '[{"seq":1,"attempt":1,"by":{"kind":"key","credential_id":"cr_663e8519c4a69bce58066b2","token":"a99819075b2db4b115a7a8b9","lease_seconds":300},"claimed_at":1798699313187,"end":{"at":1798699313199,"outcome":"failed","disposition":"retry_scheduled","note":{"summary":"No","artifact":"mcp://notes/1"},"result_bytes":3}}]', '[1]', NULL, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO counters VALUES ('cr_e6b7710076083c0e', 'used', '', 0, 19, 1798699313566);
INSERT INTO counters VALUES ('ep_663e8519bfeba59fefbe484', 'called', 'claim', 1798675200000, 1, 1798699313132);
INSERT INTO counters VALUES ('ep_663e8519bfeba59fefbe484', 'claimed', '4c2b81d5bbe4b38f', 1798696800000, 1, 1798699313136);
INSERT INTO counters VALUES ('ep_663e8519bfeba59fefbe484', 'created', '4c2b81d5bbe4b38f', 1798696800000, 1, 1798699313120);
INSERT INTO counters VALUES ('ep_663e8519bfeba59fefbe484', 'seen', '', 0, 1, 1798699313132);
INSERT INTO counters VALUES ('ep_663e8519c491595444ed682', 'called', 'claim', 1798675200000, 1, 1798699313183);
INSERT INTO counters VALUES ('ep_663e8519c491595444ed682', 'called', 'fail', 1798675200000, 1, 1798699313196);
INSERT INTO counters VALUES ('ep_663e8519c491595444ed682', 'claimed', '4c2b81d5bbe4b38f', 1798696800000, 1, 1798699313187);
INSERT INTO counters VALUES ('ep_663e8519c491595444ed682', 'created', '4c2b81d5bbe4b38f', 1798696800000, 1, 1798699313173);
INSERT INTO counters VALUES ('ep_663e8519c491595444ed682', 'seen', '', 0, 2, 1798699313196);
INSERT INTO counters VALUES ('wh_663e8519c017801bffecc00', 'delivered', 'routed', 0, 1, 1798699313120);
INSERT INTO counters VALUES ('wh_663e8519c4ad4a7e322831e', 'delivered', 'routed', 0, 1, 1798699313173);
INSERT INTO counters VALUES ('wh_663e8519c72a5fb1aec7124', 'delivered', 'quarantined', 0, 1, 1798699313111);
INSERT INTO history VALUES (1, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313009, 'operator:cr_e6b7710076083c0e', 'vend', NULL, NULL, NULL, '{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (2, 'own_e6b7710076083c0e', 'ep_663e8519c491595444ed682', 1798699313024, 'operator:cr_e6b7710076083c0e', 'vend', NULL, NULL, NULL, '{"queues":["4c2b81d5bbe4b38f"],"verbs":["list_todos","get_todo","claim","claim_next","complete","fail","release","heartbeat","create_webhook","list_webhooks","rotate_webhook","delete_webhook","set_trusted_actors","clear_trusted_actors","add_webhook_route","list_webhook_routes","remove_webhook_route","list_webhook_rules","set_webhook_rules","add_webhook_rule","update_webhook_rule","move_webhook_rule","remove_webhook_rule","test_webhook_rules","list_webhook_events","get_webhook_event","replay_webhook_event","get_default_lease","set_default_lease","create_notify_hook","list_notify_hooks","rotate_notify_hook","delete_notify_hook","get_thread","get_checkout","add_comment","set_labels","add_review","set_status","propose_change"],"webhook_max":5,"source_types":["generic"],"replay_targets":[],"admin_scope":null,"handoff_to":[],"default_lease_ttl_seconds":null,"max_in_flight":null,"claim_budget":null,"token_budget":null,"payload_view":null,"max_attempts":null,"stall_after_seconds":null,"one_per_subject":false,"labels":["bug"],"review_verdicts":["comment"],"protected_paths":[],"needs_approval":[]}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (3, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313034, 'operator:cr_e6b7710076083c0e', 'create_webhook', NULL, NULL, NULL, '{"webhook_id":"wh_663e8519c72a5fb1aec7124","source_type":"github","target_queue":"4c2b81d5bbe4b38f","secret_origin":"minted","trusted_actors":{"logins":[],"match":"sender"}}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (4, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313087, 'operator:cr_e6b7710076083c0e', 'set_webhook_rules', NULL, NULL, '{"rules":[],"params":{},"webhook_id":"wh_663e8519c72a5fb1aec7124"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{},"webhook_id":"wh_663e8519c72a5fb1aec7124"}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (5, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313148, 'operator:cr_e6b7710076083c0e', 'create_notify_hook', NULL, NULL, NULL, '{"hook_id":"hk_663e8519e31a03f5d8d682f","origin":"http://127.0.0.1:44371","format":"standard","queues":[],"types":["todo.ready","todo.dead_lettered"]}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (6, 'own_e6b7710076083c0e', NULL, 1798699313159, 'operator:cr_e6b7710076083c0e', 'create_token', NULL, NULL, NULL, '{"id":"cr_663e8519e5d20432d34a1fa","name":"72c8d57421cc053d","kind":"operator","role":"admin","made_by":"cr_e6b7710076083c0e","created_at":"2026-12-31T06:41:53.159Z"}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (7, 'own_e6b7710076083c0e', 'ep_663e8519c491595444ed682', 1798699313222, 'operator:cr_e6b7710076083c0e', 'edit', NULL, NULL, '{"claim_budget":null,"expires_at":null,"handoff_to":[],"max_in_flight":null}', '{"claim_budget":{"claims":9,"window_seconds":60},"expires_at":"2027-01-07T06:41:53.217Z","handoff_to":["endpoint-d6978a0343f70716-eabbb564"],"max_in_flight":3}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (8, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313252, 'operator:cr_e6b7710076083c0e', 'add_webhook_route', NULL, NULL, NULL, '{"webhook_id":"wh_663e8519c72a5fb1aec7124","target_endpoint_id":"ep_663e8519c491595444ed682","target_slug":"endpoint-613cdc7a6ecb1143-bd580013"}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (9, 'own_e6b7710076083c0e', NULL, 1798699313301, 'operator:cr_663e851a08729ded6256268', 'sign_in', NULL, NULL, NULL, '{"link_from":"cr_e6b7710076083c0e"}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO history VALUES (10, 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 1798699313332, 'operator:cr_663e851a08729ded6256268', 'approve_client', NULL, NULL, NULL, '{"id":"cr_663e851a0ff3aba2b2bb780","client_name":"Test client","verbs":["complete"],"redirect_uri":"http://127.0.0.1:1/callback"}', NULL, 0, NULL, 'cr_e6b7710076083c0e', NULL);
INSERT INTO webhooks VALUES ('wh_663e8519c017801bffecc00', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 'generic', '4c2b81d5bbe4b38f', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798699313005, NULL, 1, NULL, NULL, NULL, NULL, NULL);
INSERT INTO webhooks VALUES ('wh_663e8519c4ad4a7e322831e', 'own_e6b7710076083c0e', 'ep_663e8519c491595444ed682', 'generic', '4c2b81d5bbe4b38f', 'none', NULL, '{"rules":[],"params":{}}', 'operator', 0, 1798699313023, NULL, 1, NULL, NULL, NULL, NULL, NULL);
INSERT INTO webhooks VALUES ('wh_663e8519c72a5fb1aec7124', 'own_e6b7710076083c0e', 'ep_663e8519bfeba59fefbe484', 'github', '4c2b81d5bbe4b38f', 'minted', '{"logins":[],"match":"sender"}', '{"rules":[{"id":"first","expr":"false","action":{"drop":true}}],"params":{}}', 'operator:cr_e6b7710076083c0e', 0, 1798699313033, NULL, 3, NULL, 1798699313086, NULL, NULL, NULL);
INSERT INTO ingest_keys VALUES (X'07CA7AE5471AAD7F2F1B52875DB5A9D9F19FEFCAFDCF0217D4B396370EFE16D4', 'wh_663e8519c017801bffecc00', X'E3CC6B61961D20871993F61673D5485F36D00241F1B7B4E1B80DED5B01AF8FD03EA30F8A35D1B179DA8288C389502E65C4DE3F49ED0CF29914EFD6993CD0EB4D75679E1CC73C8F7F', NULL, NULL, 0);
INSERT INTO ingest_keys VALUES (X'7E661F509F67DBFA90E53441584D377D9E7C17E32B962C4FFDB30B812E634357', 'wh_663e8519c4ad4a7e322831e', X'48E8E0A58C1E0DDF30412015CA1EB88D0E7B7AAB815B48D0B810235CF120A7EFEDCAD1359DB728AC60B688F0397381E2C4DB38205380DB6D3B3EE2472F4E98493CF4522591C3D160', NULL, NULL, 0);
INSERT INTO ingest_keys VALUES (X'B36EEAA57BF97A145915AC434F860FC5AB727D0B1C12C5F0606029BA7E142323', 'wh_663e8519c72a5fb1aec7124', X'FC59026F0F7F90822D13A8A992624D24A76273AB00ABA5B88B49495051298865E672725C7164050473C611971AE04B37F26EFA0F8D482F969802550FA63DDD63FD85C516634C3040', X'60F4D216787B7B6BFDEF31CC7BA7174D1AB2EA6E52A11403767C1E9338BEFFAE0B210EBADBAEFCD07EF890D120C98E567EA4B862BBD8B9060FE7D6984D601CB82B05C6E5BDEA636B601C5A03A93DA3E5218E198EEB4E0519AB9C', NULL, 0);
INSERT INTO routes VALUES (1, 'wh_663e8519c72a5fb1aec7124', 'ep_663e8519c491595444ed682', 'operator:cr_e6b7710076083c0e', 1798699313252);
INSERT INTO holds VALUES (1, 'wh_663e8519c72a5fb1aec7124', 'untrusted_actor', NULL, NULL, 'own_e6b7710076083c0e', 1);
INSERT INTO hooks VALUES ('hk_663e8519e31a03f5d8d682f', 'ep_663e8519bfeba59fefbe484', X'7A9960129119997D9761436A4605EF99D055399C518F00A68913EC782B390D110530DBE647357FC7F851ABD97E1F78BD2EF2CD68A136BEB14F1B38C6FA5A9835CBBF253650BD45258F80600E0B8D0A', 'http://127.0.0.1:44371', '[]', '["todo.ready","todo.dead_lettered"]', X'18B28575FBC4AAABF1BD4C93F8FCC9DC4B1A73B8ED8B5AF29330C6E9FAFAC4CEF202AFEB6C74C2C1E63DF71F558D68144ED6F265DB410E595E825E4895E6047B8B4EDA8B10167CBD8165F72224BECDC6D89A3EA5F1F1DDEC5E02', NULL, 'operator:cr_e6b7710076083c0e', 1798699313148, NULL, NULL, 0, NULL, NULL, NULL, 'standard', NULL);
INSERT INTO oauth_clients VALUES ('cl_663e851a014fa5b4bff33c6', 'Test client', '["http://127.0.0.1:1/callback"]', 1814251313341);
INSERT INTO oauth_clients VALUES ('cl_663e851a0b6bed6c96b40da', 'Test client', '["http://127.0.0.1:1/callback"]', 1799304113314);
INSERT INTO consents VALUES ('cr_663e851a0ff3aba2b2bb780', 'cl_663e851a014fa5b4bff33c6', X'BA58A850C4662E7EB02D1F31056E2656F8589D5C0737365F7E4ED31C8BFB7220', 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM', 'http://127.0.0.1:1/callback', 1798699313341, 1801291313341, NULL);
INSERT INTO refresh_tokens VALUES (X'CB7E39F2EE9C47A23834B9CC7606867FCFF0CD24C3AA0D50B92CA22A3E6AEA8D', 'cr_663e851a0ff3aba2b2bb780', NULL, 1801291313341);
INSERT INTO counter_flushes VALUES ('3cf1660d60fca493', 7, 1798699313575);
INSERT INTO endpoint_clocks VALUES ('ep_663e8519c491595444ed682', 1798699313217, NULL);
INSERT INTO attempt_results VALUES ('td_663e8519e9512943dcbb5e6', 1, '[1]');
INSERT INTO sessions VALUES ('cr_663e851a08729ded6256268', X'475843B809C4FB0F95A1E70FFED34EC6AF953E398AC9CFA141355E69BD86714D', NULL, NULL, NULL);
