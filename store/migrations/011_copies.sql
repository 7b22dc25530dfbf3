-- All content that undo has kept for a task, also what its later writes replaced. A tree is a snapshot's list of a folder.
CREATE TABLE copies (
    task TEXT NOT NULL,
    hash TEXT NOT NULL,
    tree BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (task, hash)
);
CREATE INDEX copies_by_hash ON copies (hash, task);
CREATE INDEX snapshots_by_task ON snapshots (task);

INSERT INTO copies (task, hash, tree) SELECT DISTINCT task, tree, TRUE FROM snapshots;
