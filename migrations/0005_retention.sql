-- Retention finds what to forget without passing over what it keeps.
CREATE INDEX todos_finished ON todos (ended_at) WHERE state = 'done';
