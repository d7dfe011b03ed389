-- Members and their roles.

-- Emails are in lower case.
CREATE TABLE members (
    owner_id TEXT NOT NULL REFERENCES owners,
    email TEXT NOT NULL,
    role TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    added_by TEXT NOT NULL, -- a name, as history has it
    PRIMARY KEY (owner_id, email)
);
CREATE INDEX members_by_email ON members (email);

-- For the local owner, SWITCHBOARD_OWNER_EMAIL as it was when a node last started.
ALTER TABLE owners ADD COLUMN email TEXT;

-- These three are read from a credential that has no parent, for it and its children.
-- The most that an operator's credential may ever do:
ALTER TABLE credentials ADD COLUMN role TEXT NOT NULL DEFAULT 'admin';
-- The member, or the local owner's email, behind it. Their present role bounds an operator's too:
ALTER TABLE credentials ADD COLUMN member_email TEXT;
-- The name of whoever made or approved it:
ALTER TABLE credentials ADD COLUMN made_by TEXT;
-- For a consent, the address of the browser that approved it.
ALTER TABLE credentials ADD COLUMN approved_from TEXT;
CREATE INDEX credentials_by_member ON credentials (owner_id, member_email)
    WHERE member_email IS NOT NULL;

UPDATE credentials SET member_email = name WHERE kind = 'browser' AND owner_id = 'own_local';
UPDATE credentials SET made_by = (SELECT email FROM people WHERE people.owner_id = credentials.owner_id)
WHERE kind = 'consent';

-- While a webhook trusts everyone, the list of trusted actors that it had before.
ALTER TABLE webhooks ADD COLUMN earlier_trust TEXT;

-- The browser's side of a credential of kind `browser`. One from an earlier format has no row.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES credentials ON DELETE CASCADE,
    browser_hash BLOB NOT NULL, -- the same for all the sessions of one browser
    issuer TEXT,                -- these three are null for a session that began with a link
    subject TEXT,
    email TEXT
);
CREATE INDEX sessions_by_browser ON sessions (browser_hash);

-- The code that a device showed, so that a second click on Approve is recognised.
ALTER TABLE consents ADD COLUMN user_code_hash BLOB;
CREATE INDEX consents_by_user_code ON consents (user_code_hash) WHERE user_code_hash IS NOT NULL;

ALTER TABLE history ADD COLUMN actor_name TEXT;
-- The member behind the actor, also when that is a token which they made.
ALTER TABLE history ADD COLUMN member_email TEXT;
CREATE INDEX history_by_member ON history (owner_id, member_email) WHERE member_email IS NOT NULL;

UPDATE history SET actor_name = (
    SELECT COALESCE(root.made_by, root.name)
    FROM credentials
    JOIN credentials root ON root.id = COALESCE(credentials.parent_id, credentials.id)
    WHERE credentials.id = substr(history.actor, length('operator:') + 1))
WHERE actor LIKE 'operator:%';

-- Who last approved, rejected or retried an action, as history has them.
ALTER TABLE actions ADD COLUMN actor TEXT;
ALTER TABLE actions ADD COLUMN actor_name TEXT;

-- The forms that browsers have sent, so that a repeat gets the first one's answer.
CREATE TABLE sent_forms (
    hash BLOB PRIMARY KEY,
    settled_at INTEGER, -- null while it is being carried out
    location TEXT,      -- where it led; null if its answer was a page that shows once
    expires_at INTEGER NOT NULL
);
CREATE INDEX sent_forms_by_expiry ON sent_forms (expires_at);

-- The search index, which `src/events/search/` describes. A duty fills it, also with older data.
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

-- Todos that a release or a reroute made, until the search index has them.
CREATE TABLE late_todos (
    todo_id TEXT PRIMARY KEY REFERENCES todos ON DELETE CASCADE
) WITHOUT ROWID;
