CREATE TABLE routines (
    id       TEXT PRIMARY KEY,
    owner    TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    version  BIGINT NOT NULL,
    next_run BIGINT NOT NULL,
    body     TEXT NOT NULL
);
CREATE INDEX routines_by_owner ON routines (owner, id);
CREATE INDEX routines_due ON routines (next_run) WHERE next_run > 0;
