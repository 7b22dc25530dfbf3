DROP INDEX tasks_by_status;
CREATE INDEX tasks_by_status ON tasks (owner, status, n);
CREATE INDEX tasks_waiting ON tasks (conversation) WHERE status = 'waiting';
CREATE INDEX tasks_by_token ON tasks (owner, token, n) WHERE token <> '';
CREATE INDEX tasks_by_workspace ON tasks (owner, workspace, n);
CREATE INDEX tasks_claimable ON tasks (owner, n) WHERE claimable;
UPDATE tasks SET unindexed = TRUE;
