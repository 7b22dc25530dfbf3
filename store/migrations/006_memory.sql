-- +goose Up
-- Every version of every key. space is a digest of scope, owner, agent and workspace; a deletion has no hash.
CREATE TABLE memories (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    space     TEXT NOT NULL,
    scope     TEXT NOT NULL,
    owner     TEXT REFERENCES users (name) ON DELETE CASCADE,
    agent     TEXT NOT NULL,
    workspace TEXT REFERENCES workspaces (name) ON DELETE CASCADE,
    key       TEXT NOT NULL,
    version   BIGINT NOT NULL,
    type      TEXT NOT NULL,
    hash      TEXT,
    author    TEXT NOT NULL,
    task      TEXT NOT NULL,
    call_key  TEXT,
    time      BIGINT NOT NULL,
    UNIQUE (space, key, version),
    UNIQUE (call_key, space, key)
);
CREATE INDEX memories_by_hash ON memories (hash);

CREATE TABLE memory_values (
    hash  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- One row for each key, under the id of its last version.
-- Without secure-delete, the words of an erased memory would stay in the index.
CREATE VIRTUAL TABLE memory_index USING fts5 (tags, words, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0);
INSERT INTO memory_index (memory_index, rank) VALUES ('secure-delete', 1);

-- A trigger, so that it also covers what goes with a deleted user or workspace.
-- +goose StatementBegin
CREATE TRIGGER memory_erased AFTER DELETE ON memories BEGIN
    DELETE FROM memory_index WHERE rowid = old.id;
    DELETE FROM memory_values WHERE hash = old.hash AND NOT EXISTS (SELECT 1 FROM memories WHERE hash = old.hash);
END;
-- +goose StatementEnd
