-- What the audit list said of a task when it was erased. n is the task's, and keeps its place in that list.
CREATE TABLE erased_tasks (
    id    TEXT PRIMARY KEY,
    n     BIGINT NOT NULL,
    owner TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    audit TEXT NOT NULL
);
CREATE INDEX erased_tasks_in_order ON erased_tasks (n);
CREATE INDEX erased_tasks_by_owner ON erased_tasks (owner, n);
