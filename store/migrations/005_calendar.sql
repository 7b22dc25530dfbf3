CREATE TABLE calendar_events (
    owner     TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    uid       TEXT NOT NULL,
    -- All occurrences lie between these two times.
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    brief     BOOLEAN NOT NULL,
    ics       TEXT NOT NULL,
    PRIMARY KEY (owner, uid)
);
CREATE INDEX calendar_events_by_time ON calendar_events (owner, brief, ends_at, starts_at);

-- The events of a large import, which undo treats as one resource.
CREATE TABLE calendar_batches (
    owner TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    id    TEXT NOT NULL,
    uids  TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);
