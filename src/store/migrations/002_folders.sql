-- The hash of the history folder that holds all of a thread's files, or 0. NULL once they are gone.
ALTER TABLE threads ADD COLUMN folder INTEGER;
UPDATE threads SET folder = 0;
-- The project that the thread itself names. Its session may have moved on to another.
ALTER TABLE threads ADD COLUMN own_project TEXT;
CREATE INDEX threads_by_folder ON threads (folder, own_project) WHERE folder IS NOT NULL;

-- History folders as they were when all their threads were listed.
CREATE TABLE folders (
    folder       INTEGER PRIMARY KEY,
    stamp        INTEGER NOT NULL,
    thread_count INTEGER NOT NULL
) STRICT;
