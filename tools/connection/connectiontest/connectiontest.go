// Package connectiontest makes a vault for one test.
package connectiontest

import (
	"testing"

	"errand/store"
	"errand/store/storetest"
	"errand/tools/connection"
)

// NewVault returns an empty vault, and its database, which has the users admin and member.
func NewVault(t testing.TB) (*connection.Vault, *store.DB) {
	t.Helper()
	db := storetest.Open(t)
	for _, user := range []store.User{{Name: "admin", Role: "admin"}, {Name: "member", Role: "member"}} {
		if err := db.AddUser(t.Context(), user); err != nil {
			t.Fatal(err)
		}
	}
	key, err := connection.LoadKey(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return connection.NewVault(db, key), db
}

// Add gives the user admin a connection.
func Add(t testing.TB, vault *connection.Vault, name, kind, url, secret string) {
	t.Helper()
	if _, err := vault.Add(t.Context(), "admin", name, kind, connection.Fields{URL: &url, Secret: &secret}); err != nil {
		t.Fatal(err)
	}
}
