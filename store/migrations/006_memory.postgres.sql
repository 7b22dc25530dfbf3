-- One row for each key, under the id of its last version.
CREATE TABLE memory_index (
    rowid BIGINT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    tags  text[] NOT NULL,
    words TSVECTOR NOT NULL
);
CREATE INDEX memory_index_by_word ON memory_index USING GIN (tags, words);

-- A trigger, so that it also covers what goes with a deleted user or workspace.
CREATE FUNCTION memory_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM memory_values WHERE hash = old.hash AND NOT EXISTS (SELECT 1 FROM memories WHERE hash = old.hash);
    RETURN NULL;
END $$;
CREATE TRIGGER memory_erased AFTER DELETE ON memories FOR EACH ROW EXECUTE FUNCTION memory_erased();
