package store_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/internal/services"
	"errand/internal/testenv"
	"errand/store"
	"errand/store/storetest"
)

var (
	server      *services.Postgres
	startServer = sync.OnceValue(func() (err error) {
		server, err = services.StartPostgres("fsync=off")
		return err
	})
)

func TestMain(m *testing.M) {
	code := m.Run()
	if server != nil {
		if err := server.Close(); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(code)
}

// newPostgres returns the URL of an empty database.
func newPostgres(t *testing.T) string {
	testenv.Program(t, "initdb")
	ok(t, startServer())
	return storetest.NewDatabase(t, server.URL())
}

// both runs a test on each database.
func both(t *testing.T, test func(*testing.T, *store.DB)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, storetest.SQLite(t, t.TempDir())) })
	t.Run("postgres", func(t *testing.T) { test(t, storetest.Postgres(t, newPostgres(t), store.Alone)) })
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// first is the commit that makes a running task. edits change it before it is stored.
func first(id, owner string, edits ...func(*store.Commit)) *store.Commit {
	c := event(&store.Task{
		ID: id, Owner: owner, Workspace: owner, Conversation: id, Title: id, Status: "running", Phase: store.Active, Priority: 3, Created: noon,
	}, 1)
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func event(task *store.Task, seq int) *store.Commit {
	return &store.Commit{Task: task, Entry: store.Entry{Seq: seq, Events: fmt.Appendf(nil, "%s.%d\n", task.ID, seq)}}
}

func add(t *testing.T, db *store.DB, id, owner string, edits ...func(*store.Commit)) *store.Task {
	t.Helper()
	c := first(id, owner, edits...)
	ok(t, db.Append(t.Context(), c))
	return c.Task
}

func queued(blockers ...string) func(*store.Commit) {
	return func(c *store.Commit) { c.Task.Status, c.Task.Phase, c.Blockers = "queued", store.Queued, blockers }
}

// end commits a task's second and last event.
func end(t *testing.T, db *store.DB, task *store.Task, status string) *store.Commit {
	t.Helper()
	c := event(task, 2)
	task.Status, task.Phase, c.Changed = status, store.Ended, true
	ok(t, db.Append(t.Context(), c))
	return c
}

func ids(tasks []store.Task, err error) string {
	var names []string
	for _, task := range must(tasks, err) {
		names = append(names, task.ID)
	}
	return strings.Join(names, " ")
}

// read waits for n events from a cursor.
func read(t *testing.T, c *store.Cursor, n int) (events []string) {
	t.Helper()
	for limit := time.After(time.Minute); len(events) < n; {
		entries := must(c.Read(t.Context()))
		for _, e := range entries {
			events = append(events, strings.Fields(string(e.Events))...)
		}
		if len(entries) == 0 {
			select {
			case <-c.Wake():
			case <-limit:
				t.Fatalf("the cursor gave %d of %d events", len(events), n)
			}
		}
	}
	return events
}
