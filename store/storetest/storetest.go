// Package storetest opens a database for one test.
package storetest

import (
	"testing"

	"errand/store"
)

// Open returns an empty, migrated database that closes with the test.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
