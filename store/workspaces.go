package store

import "context"

// Workspace is a folder that tasks run in. A user's own has their name, and no path in the database.
type Workspace struct {
	Name string
	Path string
	// Owner is the user whose own it is, or the admin who added it.
	Owner string
}

// Workspaces returns all workspaces, by name.
func (db *DB) Workspaces(ctx context.Context) ([]Workspace, error) {
	return all(ctx, db, func(w *Workspace) []any { return []any{&w.Name, &w.Path, &w.Owner} },
		`SELECT name, path, COALESCE(owner, '') FROM workspaces ORDER BY name`)
}

// AddWorkspace adds a folder with its members, which are subjects such as user:ann.
func (db *DB) AddWorkspace(ctx context.Context, w Workspace, members []string) error {
	return db.write(ctx, func(t *tx) error {
		if err := t.addWorkspace(w); err != nil {
			return err
		}
		return t.setMembers("workspace:"+w.Name, members)
	})
}

func (t *tx) addWorkspace(w Workspace) error {
	return t.change(nameTaken("workspace", w.Name),
		`INSERT INTO workspaces (name, path, owner) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, w.Name, w.Path, w.Owner)
}

// UnfinishedTasks lists the tasks of a workspace that have not ended.
func (db *DB) UnfinishedTasks(ctx context.Context, workspace string) ([]Task, error) {
	return all(ctx, db, taskFields, `SELECT `+taskColumns+` FROM tasks WHERE workspace = ? AND phase <> 'ended' ORDER BY n`, workspace)
}

// DeleteWorkspace forgets a workspace, its members and its rules.
func (db *DB) DeleteWorkspace(ctx context.Context, name string) error {
	return db.write(ctx, func(t *tx) error { return t.deleteWorkspace(name) })
}

func (t *tx) deleteWorkspace(name string) error {
	if err := t.exec(`DELETE FROM workspaces WHERE name = ?`, name); err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM rules WHERE workspace = ?`, name); err != nil {
		return err
	}
	// Otherwise the members of the next workspace to have this name would see its pool.
	if err := t.exec(`UPDATE tasks SET claimable = FALSE WHERE workspace = ? AND claimable`, name); err != nil {
		return err
	}
	return t.setMembers("workspace:"+name, nil)
}
