package store_test

import (
	"testing"
	"time"

	"errand/store"
	"errand/store/storetest"
)

var annsMemory = store.MemorySpace{Scope: "user", Owner: "ann"}

// furnish stores something of every kind.
func furnish(t *testing.T, db *store.DB) {
	ctx := t.Context()
	ok(t, db.AddUser(ctx, store.User{Name: "ann", Role: store.Admin}))
	ok(t, db.AddUser(ctx, store.User{Name: "Bob", Role: store.Member}))
	ok(t, db.AddToken(ctx, store.Token{Hash: "h", Kind: store.APIToken, User: "ann", Name: "ci", CanApprove: true, Created: noon}, true))
	ok(t, db.AddGroup(ctx, "team", []string{"user:ann"}))
	ok(t, db.DeleteRule(ctx, "default-members"))
	must(db.AddGrant(ctx, store.Grant{ID: "g", User: "ann", Workspace: "ann", Action: "shell", Resource: ".", Created: noon}))
	ok(t, db.SetSetting(ctx, "model", "m"))
	ok(t, db.AddConnection(ctx, store.Connection{Owner: "ann", Name: "c", Sealed: "s"}))
	ok(t, db.AddRoutine(ctx, &store.Routine{ID: "r", Owner: "ann", NextRun: noon}))
	ok(t, db.EditCalendar(ctx, "ann", []store.CalendarEdit{{UID: "u", New: "ics", Starts: noon, Ends: noon}}))
	ok(t, db.SaveChanges(ctx, store.ChangeSet{Task: "a", Owner: "ann", Updated: noon}, []store.Change{{Kind: store.FileKind, Resource: "caf\xe9"}}))
	ok(t, db.SaveSnapshot(ctx, store.Snapshot{ID: "s", Dir: "d", Started: noon}))
	must(db.SaveMemory(ctx, store.Memory{MemorySpace: annsMemory, Key: "diet", Value: []byte(`"No walnuts"`), Time: noon}, nil, ""))
	add(t, db, "a", "ann", func(c *store.Commit) { c.Task.Goal, c.Blobs = "Bake\x00bread", map[string][]byte{"h": {0, 1}} })
	add(t, db, "b", "ann", queued("a"))
	ok(t, db.IndexTasks(ctx))
}

func contents(t *testing.T, db *store.DB) []any {
	ctx := t.Context()
	return []any{
		must(db.Users(ctx)), must(db.Tokens(ctx)), must(db.Workspaces(ctx)), must(db.Memberships(ctx)), must(db.Rules(ctx)), must(db.Grants(ctx)),
		must(db.Connections(ctx, "ann")), must(db.Routines(ctx, "ann")), must(db.CalendarEvents(ctx, "ann", noon, noon.Add(time.Hour))),
		must(db.Changes(ctx, "a")), must(db.SnapshotsSince(ctx, "d", noon)), must(db.Journal(ctx, 1, 1)), must(db.Blob(ctx, 1, "h")),
		must(db.Tasks(ctx, store.TaskFilter{Owner: "ann", Limit: 9})), must(db.Position(ctx)),
		must(db.Tasks(ctx, store.TaskFilter{Owner: "ann", Words: "bread", Limit: 9}))[0],
		must(db.FindMemories(ctx, store.MemoryQuery{Spaces: []store.MemorySpace{annsMemory}, Words: []string{"walnut"}, Limit: 9}))[0],
	}
}

func TestBothDatabasesGiveBackTheSame(t *testing.T) {
	t.Parallel()
	sqlite, postgres := storetest.SQLite(t, t.TempDir()), storetest.Postgres(t, newPostgres(t), store.Alone)
	furnish(t, sqlite)
	furnish(t, postgres)
	same(t, contents(t, postgres), contents(t, sqlite))
}

func TestACopyHoldsEverythingAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	from, to := storetest.SQLite(t, t.TempDir()), storetest.Postgres(t, newPostgres(t), store.Alone)
	furnish(t, from)
	ok(t, from.DeleteTask(ctx, *add(t, from, "erased", "ann"), []byte("gone\n"), []byte("{}")))
	must(from.CopyTo(ctx, to))
	same(t, contents(t, to), contents(t, from))
	if _, err := from.CopyTo(ctx, to); err == nil {
		t.Fatal("a database in use was overwritten")
	}

	cursor := to.FollowOwner("ann", must(from.Position(ctx)))
	defer cursor.Close()
	same(t, add(t, to, "c", "ann").N, 4)
	same(t, read(t, cursor, 1), []string{"c.1"})
	same(t, must(to.SaveMemory(ctx, store.Memory{MemorySpace: annsMemory, Key: "diet", Value: []byte(`1`)}, nil, "")).ID, 2)
	same(t, end(t, to, new(must(to.Task(ctx, "a"))), "succeeded").Queued, true)
}
