-- Times are milliseconds since 1970.

CREATE TABLE sessions (
    -- Never reused, so that the search index cannot mistake a new session for a forgotten one.
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    -- The place is NULL for notes that name no repository.
    project     TEXT,
    worktree    TEXT,
    cwd         TEXT,
    -- The folder is gone, and its repository is not known.
    is_lost     INTEGER NOT NULL DEFAULT 0,
    branch      TEXT,
    -- Masked, because it is cut.
    title       TEXT NOT NULL DEFAULT '',
    agent       TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    ending      TEXT,
    status      TEXT NOT NULL DEFAULT 'paused',
    -- The cb process that is running an agent for this session.
    runner      INTEGER,
    event_count INTEGER NOT NULL DEFAULT 0,
    secret_count INTEGER NOT NULL DEFAULT 0,
    -- A thread has changed since it was last read.
    is_behind   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX sessions_by_project ON sessions (project);
CREATE INDEX lost_sessions ON sessions (key) WHERE is_lost;

-- Which session an agent's own id belongs to. Without a session, it was forgotten and stays unread.
CREATE TABLE links (
    agent     TEXT NOT NULL,
    native_id TEXT NOT NULL,
    session   INTEGER REFERENCES sessions ON DELETE SET NULL,
    PRIMARY KEY (agent, native_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_session ON links (session);

-- What the agents' histories held when cb last looked.
CREATE TABLE threads (
    agent        TEXT NOT NULL,
    source_id    TEXT NOT NULL,
    native_id    TEXT NOT NULL,
    -- NULL while the thread is empty, and once it is forgotten.
    session      INTEGER REFERENCES sessions ON DELETE SET NULL,
    is_subagent  INTEGER NOT NULL,
    started_at   INTEGER NOT NULL,
    updated_at   INTEGER NOT NULL,
    listed_stamp INTEGER NOT NULL,
    read_stamp   INTEGER,
    -- Why nothing in it could be read.
    problem      TEXT,
    PRIMARY KEY (agent, source_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX threads_by_session ON threads (session);
CREATE INDEX unreadable_threads ON threads (problem) WHERE problem IS NOT NULL;

-- Where reading a thread goes on, as JSON.
CREATE TABLE bookmarks (
    session   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent     TEXT NOT NULL,
    source_id TEXT NOT NULL,
    bookmark  TEXT NOT NULL,
    UNIQUE (session, agent, source_id)
) STRICT;

-- The event log: runs of consecutive events from one thread. The large columns come last,
-- so that reading the small ones does not page through them.
CREATE TABLE batches (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first   INTEGER NOT NULL,
    origin  TEXT NOT NULL,
    -- Where `bodies` lies in the session's file under `bodies/`. Both are 0 if it is in this row.
    file_start INTEGER NOT NULL,
    file_end   INTEGER NOT NULL,
    -- For each event, three little-endian 64-bit numbers: its id's hash, its content's hash, its time.
    ledger  BLOB NOT NULL,
    -- zstd: a JSON array.
    events  BLOB NOT NULL,
    -- zstd: the events' bodies, end to end.
    bodies  BLOB NOT NULL,
    UNIQUE (session, first)
) STRICT;

-- The events that later ones retracted or replaced, so that the log can be read in one pass.
CREATE TABLE voided (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first   INTEGER NOT NULL,
    last    INTEGER NOT NULL,
    PRIMARY KEY (session, first)
) STRICT, WITHOUT ROWID;

-- The secrets seen in a session, as JSON fingerprints from which the values cannot be read.
CREATE TABLE secrets (
    session     INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (session, fingerprint)
) STRICT, WITHOUT ROWID;

-- The same for all notes. Every session that holds a notes thread follows them.
CREATE TABLE note_secrets (fingerprint TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The files that a session's last snapshot saw, as zstd-compressed JSON.
CREATE TABLE manifests (
    session  INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    manifest BLOB NOT NULL
) STRICT;

-- Tells this store from one that replaces it, whose numbers mean other things, for the files beside it.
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
