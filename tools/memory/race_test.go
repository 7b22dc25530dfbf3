package memory

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"errand/store"
	"errand/tools"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

// raced calls rival around each look that undo takes: 1 and 2 lie around the first, 3 and 4 around the second.
type raced struct {
	keeper
	rival func()
}

func (r raced) Current(ctx context.Context, call *tools.Call, resource string) ([]byte, error) {
	r.rival()
	defer r.rival()
	return r.keeper.Current(ctx, call, resource)
}

func TestUndoAsksAboutAWriteThatRacedTheTasks(t *testing.T) {
	for name, c := range map[string]struct {
		at        int
		ifVersion *int64
		doubt     bool
	}{"alone": {0, nil, false}, "just before": {2, nil, true}, "just after": {3, nil, true}, "and won": {2, new(int64(0)), true}} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			ctx, dir := t.Context(), t.TempDir()
			db, err := store.Open(ctx, dir)
			check(err)
			defer db.Close()
			log, err := undo.New(db, dir)
			check(err)
			call, _ := tooltest.NewCall(t)
			check(db.AddUser(ctx, store.User{Name: call.User, Role: store.Admin}))
			k, moment := keeper{db, log}, 0
			log.Register(kind, raced{k, func() {
				if moment++; moment == c.at {
					_, err := Save(ctx, db, store.Memory{MemorySpace: store.MemorySpace{Scope: User, Owner: call.User}, Key: "a", Value: json.RawMessage(`"theirs"`)}, nil, "")
					check(err)
				}
			}})
			if _, err := k.store(ctx, call, storeIn{Key: "a", Value: json.RawMessage(`"ours"`), IfVersion: c.ifVersion}); (err != nil) != (c.ifVersion != nil) {
				t.Fatalf("the store gave %v", err)
			}
			change, err := db.ChangeOf(ctx, call.Task, kind, "user/a")
			check(err)
			if strings.Contains(change.Doubt, "something else") != c.doubt {
				t.Errorf("undo's doubt is %q", change.Doubt)
			}
		})
	}
}
