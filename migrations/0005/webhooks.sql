-- JSON: how the sender of an `hmac` webhook signs. Null on every other source.
ALTER TABLE webhooks ADD COLUMN hmac TEXT;

-- When the rules last changed. Null if they never have.
ALTER TABLE webhooks ADD COLUMN rules_saved_at INTEGER;
UPDATE webhooks SET rules_saved_at = (
    SELECT max(marks.at) FROM marks WHERE marks.name = 'rules ' || webhooks.id
);

-- Lists order their rows by `id + 0`, which only these indexes give. By a bare id, PostgreSQL may
-- walk back through the primary key, past everyone's rows, to find the few of a quiet webhook.
DROP INDEX events_by_owner;
CREATE INDEX events_by_owner ON events (owner_id, (id + 0));
DROP INDEX events_by_webhook;
CREATE INDEX events_by_webhook ON events (webhook_id, (id + 0));

-- With the owner here, a page of the quarantine reads only the rows that it shows.
ALTER TABLE holds ADD COLUMN owner_id TEXT;
UPDATE holds SET owner_id = (SELECT owner_id FROM events WHERE events.id = holds.event_id);
CREATE INDEX holds_by_owner ON holds (owner_id, (event_id + 0));
CREATE INDEX holds_by_owner_and_reason ON holds (owner_id, reason, (event_id + 0));
CREATE INDEX holds_by_webhook_alone ON holds (webhook_id, (event_id + 0));
DROP INDEX holds_by_webhook;
CREATE INDEX holds_by_webhook ON holds (webhook_id, reason, (event_id + 0));

-- Strangers' deliveries to a webhook are numbered in order, so the oldest are found without a count.
ALTER TABLE holds ADD COLUMN stranger_number INTEGER;
UPDATE holds SET stranger_number = numbered.number
FROM (
    SELECT event_id, row_number() OVER (PARTITION BY webhook_id ORDER BY event_id) AS number
    FROM holds
    WHERE reason = 'untrusted_actor'
) AS numbered
WHERE numbered.event_id = holds.event_id;
CREATE INDEX holds_by_stranger_number ON holds (webhook_id, stranger_number)
    WHERE stranger_number IS NOT NULL;

-- What the event is about, such as a pull request. Null if it has no subject.
ALTER TABLE events ADD COLUMN subject TEXT;
CREATE INDEX events_by_subject ON events (owner_id, subject, (id + 0)) WHERE subject IS NOT NULL;

-- The key is that of `"once": "subject"`, which a rule that cancels frees again.
ALTER TABLE once_keys ADD COLUMN is_for_subject INTEGER NOT NULL DEFAULT 0;
