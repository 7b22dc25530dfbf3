CREATE TABLE change_sets (
    task      TEXT PRIMARY KEY,
    owner     TEXT NOT NULL,
    dir       TEXT NOT NULL,
    updated   BIGINT NOT NULL,
    expired   BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX change_sets_by_dir ON change_sets (dir, updated);

CREATE TABLE changes (
    task         TEXT NOT NULL REFERENCES change_sets ON DELETE CASCADE,
    kind         TEXT NOT NULL,
    resource     TEXT NOT NULL,
    before_image TEXT NOT NULL,
    prior_image  TEXT NOT NULL,
    after_image  TEXT NOT NULL,
    call_key     TEXT NOT NULL,
    pending      BOOLEAN NOT NULL,
    doubt        TEXT NOT NULL,
    updated      BIGINT NOT NULL,
    PRIMARY KEY (task, kind, resource)
);
CREATE INDEX changes_by_call ON changes (task, call_key);

CREATE TABLE snapshots (
    id      TEXT PRIMARY KEY,
    task    TEXT NOT NULL,
    owner   TEXT NOT NULL,
    dir     TEXT NOT NULL,
    tree    TEXT NOT NULL,
    started BIGINT NOT NULL,
    ended   BIGINT NOT NULL
);
CREATE INDEX snapshots_by_dir ON snapshots (dir, ended);

CREATE TABLE file_reads (
    task TEXT NOT NULL,
    path TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (task, path)
);
