CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE cases (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);

CREATE TABLE images (hash TEXT PRIMARY KEY, content BLOB NOT NULL);

-- Append-only. An entry that a later attempt replaced stays, as it was paid for.
CREATE TABLE journal (
    sequence INTEGER PRIMARY KEY,
    position INTEGER NOT NULL REFERENCES cases,
    repeat INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    variant TEXT NOT NULL DEFAULT '',
    step INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    request_hash TEXT NOT NULL,
    sent TEXT NOT NULL,
    reply TEXT,
    failure TEXT,
    is_reused INTEGER NOT NULL
);

CREATE INDEX journal_by_row ON journal (position, repeat);
