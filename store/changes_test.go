package store

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCopiesOfFormat10AreKnownAfterAnUpgrade(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, File))
	if err != nil {
		t.Fatal(err)
	}
	provider, err := sqliteSchema.provider(old)
	if err != nil {
		t.Fatal(err)
	}
	_, migrated := provider.UpTo(ctx, 10)
	_, filled := old.ExecContext(ctx, `INSERT INTO change_sets VALUES ('a', 'ann', 'd', 1, FALSE), ('b', 'ann', 'd', 1, FALSE);
		INSERT INTO changes VALUES ('a', 'file', 'x', '{"hash":"before"}', '{"hash":"prior"}', '{"hash":"after"}', '', FALSE, '', 1),
		('a', 'file', 'y', '{}', '{}', '{"hash":"shared"}', '', FALSE, '', 1), ('b', 'file', 'y', '{"hash":"shared"}', '{}', '{}', '', FALSE, '', 1);
		INSERT INTO snapshots VALUES ('s', 'a', 'ann', 'd', 'tree', 1, 2), ('t', 'a', 'ann', 'd', 'tree', 3, 4)`)
	if err := errors.Join(migrated, filled, old.Close()); err != nil {
		t.Fatal(err)
	}
	db, err := Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	copies, err := db.UnsharedCopies(ctx, "a")
	slices.SortFunc(copies, func(a, b Copy) int { return strings.Compare(a.Hash, b.Hash) })
	if got := fmt.Sprint(copies); got != "[{after false} {before false} {prior false} {tree true}]" {
		t.Errorf("got %s, with the error %v", got, err)
	}
}
