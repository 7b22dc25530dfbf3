CREATE TABLE tool_versions (
    name       TEXT NOT NULL,
    version    BIGINT NOT NULL,
    hash       TEXT NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (name, version)
);

-- One row holds the events of one task's commit, a line of JSON each. seq is that of the first.
CREATE TABLE journal (
    pos     INTEGER PRIMARY KEY,
    task    BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    owner   TEXT NOT NULL,
    passing BOOLEAN NOT NULL,
    events  BLOB NOT NULL,
    UNIQUE (task, seq)
);

CREATE TABLE blobs (
    task BIGINT NOT NULL,
    hash TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (task, hash)
);

-- What lists and queues need to know of a task. It is written with the events that it follows from.
-- No n is used twice, because a reader may still hold that of a deleted task.
CREATE TABLE tasks (
    n            INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    owner        TEXT NOT NULL,
    token        TEXT NOT NULL,
    workspace    TEXT NOT NULL,
    conversation TEXT NOT NULL,
    title        TEXT NOT NULL,
    latest       BOOLEAN NOT NULL,
    status       TEXT NOT NULL,
    phase        TEXT NOT NULL,
    priority     BIGINT NOT NULL,
    claimable    BOOLEAN NOT NULL,
    parent       TEXT NOT NULL,
    routine      TEXT NOT NULL,
    request_key  TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    created      BIGINT NOT NULL,
    doom         TEXT NOT NULL,
    unindexed    BOOLEAN NOT NULL,
    goal         TEXT NOT NULL,
    answer       TEXT NOT NULL
);
CREATE INDEX tasks_by_owner ON tasks (owner, n);
CREATE INDEX tasks_by_status ON tasks (owner, status, n) WHERE status <> 'succeeded';
CREATE INDEX tasks_by_conversation ON tasks (conversation, n);
CREATE INDEX tasks_latest ON tasks (owner, n) WHERE latest;
CREATE INDEX tasks_shared ON tasks (workspace, n) WHERE claimable;
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent <> '';
CREATE INDEX tasks_by_routine ON tasks (routine, n) WHERE routine <> '';
CREATE UNIQUE INDEX tasks_by_key ON tasks (owner, request_key) WHERE request_key <> '';
CREATE INDEX tasks_ready ON tasks (owner, priority, n) WHERE phase = 'ready';
CREATE INDEX tasks_pool ON tasks (workspace, priority, n) WHERE phase = 'pool';
CREATE INDEX tasks_doomed ON tasks (n) WHERE phase = 'doomed';
CREATE INDEX tasks_active ON tasks (n) WHERE phase = 'active';
CREATE INDEX tasks_unindexed ON tasks (n) WHERE unindexed;

CREATE TABLE blockers (
    task    BIGINT NOT NULL REFERENCES tasks (n) ON DELETE CASCADE,
    blocker BIGINT NOT NULL REFERENCES tasks (n) ON DELETE CASCADE,
    PRIMARY KEY (blocker, task)
);
CREATE INDEX blockers_by_task ON blockers (task);

CREATE TABLE token_use (
    owner  TEXT NOT NULL,
    day    TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (owner, day)
);
