// Package accountstest makes a directory of users for one test.
package accountstest

import (
	"path/filepath"
	"testing"

	"errand/permissions/accounts"
	"errand/store"
)

// Open returns a directory with the admin "admin", the members "ann" and "bob", and the viewer "vic".
func Open(t testing.TB, db *store.DB) *accounts.Directory {
	t.Helper()
	dir, err := accounts.Open(t.Context(), db, accounts.Config{Data: t.TempDir(), Workspace: filepath.Join(t.TempDir(), "Errand")})
	if err != nil {
		t.Fatal(err)
	}
	for name, role := range map[string]string{"admin": store.Admin, "ann": store.Member, "bob": store.Member, "vic": store.Viewer} {
		if err := dir.AddUser(t.Context(), store.User{Name: name, Role: role}); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
