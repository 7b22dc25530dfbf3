// Package storetest opens a database for one test.
package storetest

import (
	"os"
	"testing"
	"testing/synctest"

	"errand/internal/services"
	"errand/store"
)

// Open returns an empty, migrated database that closes with the test. It is SQLite, unless the environment names a PostgreSQL server.
func Open(t testing.TB) *store.DB {
	t.Helper()
	if server := os.Getenv(services.PostgresVariable); server != "" {
		return Postgres(t, NewDatabase(t, server), store.Alone)
	}
	return SQLite(t, t.TempDir())
}

// OnFakeClock is synctest.Test, in which Open always gives SQLite: that clock stands still while a goroutine waits on a socket.
func OnFakeClock(t *testing.T, test func(*testing.T)) {
	t.Setenv(services.PostgresVariable, "")
	synctest.Test(t, test)
}

// SQLite opens the database in a folder.
func SQLite(t testing.TB, dir string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), dir)
	return closing(t, db, err)
}

// NewDatabase returns the URL of an empty database on a PostgreSQL server.
func NewDatabase(t testing.TB, server string) string {
	t.Helper()
	url, err := services.NewDatabase(server)
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Postgres opens a PostgreSQL database.
func Postgres(t testing.TB, url string, role store.Role) *store.DB {
	t.Helper()
	db, err := store.OpenPostgres(t.Context(), url, role)
	return closing(t, db, err)
}

func closing(t testing.TB, db *store.DB, err error) *store.DB {
	t.Helper()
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
