-- One row for each key, under the id of its last version.
-- Without secure-delete, the words of an erased memory would stay in the index.
CREATE VIRTUAL TABLE memory_index USING fts5 (tags, words, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0);
INSERT INTO memory_index (memory_index, rank) VALUES ('secure-delete', 1);

-- A trigger, so that it also covers what goes with a deleted user or workspace.
CREATE TRIGGER memory_erased AFTER DELETE ON memories BEGIN
    DELETE FROM memory_index WHERE rowid = old.id;
    DELETE FROM memory_values WHERE hash = old.hash AND NOT EXISTS (SELECT 1 FROM memories WHERE hash = old.hash);
END;
