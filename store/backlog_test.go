package store_test

import (
	"testing"
	"time"

	"errand/store"
)

func TestReadyTasksComeByOwnerThenPriorityThenAge(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		add(t, db, "a", "ann", queued())
		add(t, db, "b", "bob", queued())
		add(t, db, "c", "ann", queued())
		add(t, db, "d", "ann", queued(), func(c *store.Commit) { c.Task.Priority = 1 })
		add(t, db, "e", "ann", queued(), func(c *store.Commit) { c.Task.Claimable = true })
		add(t, db, "f", "ann")
		ready := must(db.ReadyTasks(ctx, 2))
		same(t, len(ready), 2)
		same(t, ids(ready[0], nil)+", "+ids(ready[1], nil), "d a, b")
		same(t, must(db.Census(ctx)).Ready, 4)
		same(t, must(db.PoolTasks(ctx, "ann", 9)), []string{"e"})
		same(t, ids(db.ActiveTasks(ctx)), "f")
	})
}

func TestBlockersHoldATaskUntilAllSucceed(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		a, b, c := add(t, db, "a", "ann"), add(t, db, "b", "ann"), add(t, db, "c", "ann")
		same(t, add(t, db, "both", "ann", queued("a", "b")).Blocked(), true)
		add(t, db, "doomed", "ann", queued("a", "c"))

		same(t, end(t, db, a, "succeeded").Queued, false)
		same(t, end(t, db, b, "succeeded").Queued, true)
		same(t, ids(must(db.ReadyTasks(ctx, 9))[0], nil), "both")
		same(t, end(t, db, c, "failed").Queued, true)
		add(t, db, "late", "ann", queued("c"))
		same(t, ids(db.DoomedTasks(ctx)), "doomed late")
		same(t, must(db.Task(ctx, "doomed")).Doom, "it was blocked by task c, which ended as failed")
	})
}

func TestACycleOfBlockersIsRefused(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		a := add(t, db, "a", "ann", queued())
		add(t, db, "b", "ann", queued("a"))
		add(t, db, "c", "ann", queued("b"))
		amend := event(a, 2)
		queued("c")(amend)
		is(t, db.Append(t.Context(), amend), store.ErrConflict)
		same(t, len(must(db.Journal(t.Context(), a.N, 1))), 1)
	})
}

func TestRoutinesFallDueAndRefuseAStaleChange(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		ok(t, db.AddUser(ctx, store.User{Name: "ann", Role: store.Admin}))
		r := store.Routine{ID: "r", Owner: "ann", NextRun: noon, RoutineBody: store.RoutineBody{Name: "Daily", Plan: []byte(`{}`)}}
		ok(t, db.AddRoutine(ctx, &r))
		ok(t, db.AddRoutine(ctx, &store.Routine{ID: "paused", Owner: "ann"}))
		same(t, must(db.DueRoutines(ctx, noon)), []store.Routine{r})
		same(t, len(must(db.DueRoutines(ctx, noon.Add(-time.Second)))), 0)

		stale := r
		r.NextRun = noon.Add(time.Hour)
		ok(t, db.UpdateRoutine(ctx, &r))
		is(t, db.UpdateRoutine(ctx, &stale), store.ErrBehind)
		same(t, must(db.Routine(ctx, "ann", "r")), r)

		is(t, db.DeleteRoutine(ctx, "bob", "r"), store.ErrNotFound)
		ok(t, db.DeleteRoutine(ctx, "ann", "r"))
		same(t, len(must(db.Routines(ctx, "ann"))), 1)
	})
}

func TestRunsOfARoutineDoNotOverlap(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		run := func(c *store.Commit) { c.Task.Routine = "r" }
		a := add(t, db, "a", "ann", run)
		is(t, db.Append(t.Context(), first("b", "ann", run)), store.ErrConflict)
		end(t, db, a, "failed")
		add(t, db, "b", "ann", run)
	})
}
