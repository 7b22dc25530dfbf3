package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"errand/store"
)

func TestACommitIsStoredWholeOrNotAtAll(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		task := add(t, db, "a", "ann")
		c := event(task, 2)
		c.Blobs, c.Tokens, c.Day = map[string][]byte{"h": {0, 0xff, 1}}, 7, "today"
		c.Routine = &store.Routine{ID: "r", Owner: "nobody"} // fails, after all the rest
		if db.Append(ctx, c) == nil {
			t.Fatal("a routine of no user was stored")
		}
		_, err := db.Blob(ctx, task.N, "h")
		is(t, err, store.ErrNotFound)
		same(t, len(must(db.Journal(ctx, task.N, 1))), 1)

		c.Routine = nil
		ok(t, db.Append(ctx, c))
		c.Seq = 3
		ok(t, db.Append(ctx, c))
		same(t, must(db.Blob(ctx, task.N, "h")), []byte{0, 0xff, 1})
		same(t, must(db.TokensUsed(ctx, "ann", "today")), 14)
		same(t, must(db.TokensUsed(ctx, "ann", "tomorrow")), 0)
	})
}

func TestOneOfRacingAppendsWinsAndFailuresSpareTheRest(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		task := add(t, db, "a", "ann")
		var won, failed atomic.Int32
		var wg sync.WaitGroup
		for i := range 40 {
			wg.Go(func() {
				if err := db.Append(t.Context(), event(new(*task), 2)); err == nil {
					won.Add(1)
				} else if !errors.Is(err, store.ErrBehind) {
					t.Error(err)
				}
			})
			wg.Go(func() {
				c := first(fmt.Sprint("b", i), "bob")
				if i%4 == 0 {
					c.Blockers = []string{"missing"}
				}
				if db.Append(t.Context(), c) != nil {
					failed.Add(1)
				}
			})
		}
		wg.Wait()
		same(t, [2]int32{won.Load(), failed.Load()}, [2]int32{1, 10})
		same(t, len(must(db.Tasks(t.Context(), store.TaskFilter{Owner: "bob", Limit: 99}))), 30)
	})
}

func TestTheFoldSkipsLiveTextButLearnsTheLastSeq(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		task := add(t, db, "a", "ann")
		for seq := 2; seq <= 5; seq++ {
			c := event(task, seq)
			c.Passing = seq != 3
			ok(t, db.Append(t.Context(), c))
		}
		var got []byte
		for _, e := range must(db.Journal(t.Context(), task.N, 2)) {
			got = append(got, e.Events...)
		}
		same(t, string(got), "a.3\na.5\n")
	})
}

func TestACursorResumesAndThenFollows(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		early := db.FollowNewTask("a")
		defer early.Close()
		task := add(t, db, "a", "ann")
		var want []string
		for seq := 2; seq <= 150; seq++ { // more than a page
			ok(t, db.Append(t.Context(), event(task, seq)))
			want = append(want, fmt.Sprint("a.", seq))
		}
		resumed := db.FollowTask("a", 10)
		same(t, read(t, resumed, 140), want[9:])
		same(t, read(t, early, 150)[1:], want)
		ok(t, db.Append(t.Context(), event(task, 151)))
		same(t, read(t, resumed, 1), []string{"a.151"})

		early.Close()
		same(t, db.Followed("a", "ann"), true)
		resumed.Close()
		same(t, db.Followed("a", "ann"), false)
	})
}

func TestAStalledFollowerMissesNothing(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		task := add(t, db, "a", "ann")
		cursor := db.FollowOwner("ann", 0)
		defer cursor.Close()
		read(t, cursor, 1)
		add(t, db, "b", "bob")
		for seq := 2; seq <= 9; seq++ {
			c := event(task, seq)
			c.Events = append(bytes.Repeat([]byte(" "), 100<<10), c.Events...)
			ok(t, db.Append(t.Context(), c))
		}
		same(t, read(t, cursor, 8), []string{"a.2", "a.3", "a.4", "a.5", "a.6", "a.7", "a.8", "a.9"})
	})
}

func TestDeletingATaskTellsItsOwnerAndReusesNoPosition(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		add(t, db, "a", "ann")
		task := add(t, db, "b", "ann", func(c *store.Commit) { c.Task.Conversation, c.Blobs = "a", map[string][]byte{"h": {1}} })
		cursor := db.FollowOwner("ann", must(db.Position(ctx)))
		defer cursor.Close()
		ok(t, db.DeleteTask(ctx, *task, []byte("gone\n"), nil))
		is(t, db.DeleteTask(ctx, *task, []byte("gone\n"), nil), store.ErrNotFound)
		same(t, len(must(db.Journal(ctx, task.N, 1))), 0)
		_, err := db.Blob(ctx, task.N, "h")
		is(t, err, store.ErrNotFound)
		same(t, ids(db.Tasks(ctx, store.TaskFilter{Owner: "ann", Latest: true, Limit: 9})), "a")
		add(t, db, "c", "ann")
		same(t, read(t, cursor, 2), []string{"gone", "c.1"})
	})
}
