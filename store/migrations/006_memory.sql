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
