-- Tells this store from one that replaces it, whose numbers mean other things, for the search index.
CREATE TABLE identity (number INTEGER NOT NULL) STRICT;
INSERT INTO identity VALUES (random());

-- What was added to a project's docs under a label: a text with no file behind it, a file or a folder.
CREATE TABLE additions (
    -- Never reused, so it is also the version of a text.
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    project     TEXT NOT NULL,
    label       TEXT NOT NULL,
    -- For a file or a folder, as JSON.
    location    TEXT,
    chunk_count INTEGER NOT NULL DEFAULT 0,
    -- Milliseconds since 1970.
    expires_at  INTEGER,
    UNIQUE (project, label)
) STRICT;

-- A text, masked, and cut so that a hit reads one row.
CREATE TABLE text_chunks (
    addition INTEGER NOT NULL REFERENCES additions ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    heading  TEXT NOT NULL,
    title    TEXT NOT NULL,
    line     INTEGER NOT NULL,
    text     TEXT NOT NULL,
    UNIQUE (addition, number)
) STRICT;
