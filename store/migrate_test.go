package store

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
)

func TestTasksOfFormat9AreFoundAfterAnUpgrade(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, File))
	if err != nil {
		t.Fatal(err)
	}
	provider, err := sqliteSchema.provider(old)
	if err != nil {
		t.Fatal(err)
	}
	_, migrated := provider.UpTo(ctx, 9)
	_, filled := old.ExecContext(ctx, `INSERT INTO tasks VALUES
		(1, 'a', 'ann', '', 'ann', 'a', 'Lunch', TRUE, 'failed', 'ended', 3, FALSE, '', '', '', '', 0, '', FALSE, 'Bake bread', 'No flour');
		INSERT INTO task_words (rowid, owner, words) VALUES (1, '616E6E0', 'Lunch Bake bread No flour')`)
	if err := errors.Join(migrated, filled, old.Close()); err != nil {
		t.Fatal(err)
	}
	db, err := Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if found, err := db.Tasks(ctx, TaskFilter{Owner: "ann", Status: "failed", Words: "flour lunch baking", Limit: 9}); len(found) != 1 {
		t.Errorf("found %v, with the error %v", found, err)
	}
}
