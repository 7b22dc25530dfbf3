package cli

import (
	"errors"
	"testing"
	"time"

	"errand/permissions/accounts"
	"errand/store"
)

func TestARestoredRoutineSkipsWhatFellDue(t *testing.T) {
	s, err := resolved(t, "", "--data", t.TempDir(), "--workspace", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	ctx, now := t.Context(), time.Now()
	n, err := openNode(ctx, s)
	if err != nil {
		t.Fatal(err)
	}
	defer n.close()
	r := store.Routine{ID: "r", Owner: accounts.FirstUser, NextRun: now.Add(-time.Hour), RoutineBody: store.RoutineBody{Schedule: "0 7 * * *", Timezone: "UTC"}}
	if err := errors.Join(n.accounts.AddUser(ctx, store.User{Name: r.Owner, Role: store.Admin}), n.db.AddRoutine(ctx, &r)); err != nil {
		t.Fatal(err)
	}
	if _, err := n.agent.Restored(ctx, now); err != nil {
		t.Fatal(err)
	}
	if r, err = n.db.Routine(ctx, r.Owner, r.ID); err != nil || !r.NextRun.After(now) {
		t.Errorf("the next run is at %v: %v", r.NextRun, err)
	}
}
