package store_test

import (
	"testing"

	"errand/store"
)

func TestRoutinesComeInPages(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		for owner, ids := range map[string][]string{"ann": {"e", "a", "d", "b"}, "bob": {"c"}} {
			ok(t, db.AddUser(ctx, store.User{Name: owner, Role: store.Admin}))
			for _, id := range ids {
				ok(t, db.AddRoutine(ctx, &store.Routine{ID: id, Owner: owner}))
			}
		}
		for after, want := range map[string]string{"": "ab", "a": "bd", "c": "de", "d": "e", "e": ""} {
			got := ""
			for _, r := range must(db.RoutinesAfter(ctx, "ann", after, 2)) {
				got += r.ID
			}
			same(t, got, want)
		}
	})
}
