-- Other nodes' commits are read back by each follower, so here an owner's entries have an index.
CREATE INDEX journal_by_owner ON journal (owner, pos);

-- English stems with no stop words, as on SQLite.
CREATE TEXT SEARCH DICTIONARY errand_stem (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION errand (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION errand ALTER MAPPING FOR asciiword WITH errand_stem;

CREATE TABLE task_words (
    rowid BIGINT PRIMARY KEY,
    owner TEXT NOT NULL,
    words TSVECTOR NOT NULL
);
CREATE INDEX task_words_by_owner ON task_words (owner, rowid);
CREATE INDEX task_words_by_word ON task_words USING GIN (words);

-- The last batch that each process has committed.
CREATE TABLE receipts (
    node  TEXT PRIMARY KEY,
    batch BIGINT NOT NULL
);

-- Calls on offer to workers, kept until their task ends. keeps says that the call left state in its worker.
CREATE TABLE calls (
    task   BIGINT NOT NULL REFERENCES tasks (n) ON DELETE CASCADE,
    claim  BIGINT NOT NULL,
    worker TEXT NOT NULL DEFAULT '',
    keeps  BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (task, claim)
);
CREATE INDEX calls_that_keep ON calls (task) WHERE keeps;

-- Commits that a task's workflow has not been told of. They outlive the task, whose workflow must still end.
CREATE TABLE wakeups (
    task TEXT PRIMARY KEY,
    seq  BIGINT NOT NULL,
    sent TIMESTAMPTZ NOT NULL DEFAULT now()
);
