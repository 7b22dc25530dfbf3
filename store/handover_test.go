package store_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"errand/store"
)

func TestNodesShareThePlaces(t *testing.T) {
	a, b, _ := nodes(t)
	ctx := t.Context()
	ok(t, a.AddUser(ctx, store.User{Name: "ann", Role: store.Admin, MaxRunning: 2}))
	for _, owner := range []string{"ann", "bob"} {
		var wg sync.WaitGroup
		for i := range 20 {
			wg.Go(func() {
				c := first(fmt.Sprint(owner, i), owner)
				c.Handover = &store.Handover{Starts: true, Room: store.Room{Places: 5}}
				if err := []*store.DB{a, b}[i%2].Append(ctx, c); err != nil && !errors.Is(err, store.ErrBehind) {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	shares := must(a.Shares(ctx))
	same(t, [2]int{shares[0].Running, shares[1].Running}, [2]int{2, 3})
	same(t, shares[0].Turn > 0, true)

	waiting := add(t, a, "waiting", "bob", queued())
	same(t, must(b.HasRoom(ctx, &store.Task{Owner: "cy"}, store.Room{Places: 6})), false)
	same(t, must(b.HasRoom(ctx, waiting, store.Room{Places: 6, Chosen: true})), true)
}

func TestACallIsTakenOnceAndStateMakesAHome(t *testing.T) {
	a, b, _ := nodes(t)
	ctx := t.Context()
	n := add(t, a, "a", "ann", func(c *store.Commit) { c.Handover = &store.Handover{Calls: []int{1, 2, 3}} }).N
	same(t, must(b.TakenWith(ctx, n, 1)), nil)
	same(t, must(b.TakenWith(ctx, n, 4)), []int{4})
	ok(t, a.TakeCall(ctx, n, 1, "w1", true))
	is(t, a.TakeCall(ctx, n, 1, "w1", true), store.ErrTaken)
	is(t, b.TakeCall(ctx, n, 4, "w2", false), store.ErrTaken)
	same(t, must(b.Home(ctx, n)), "w1")

	is(t, b.TakeCall(ctx, n, 2, "w2", true), store.ErrTaken)
	ok(t, b.TakeCall(ctx, n, 3, "w2", false))
	ok(t, b.LoseHome(ctx, n, "w1"))
	ok(t, b.TakeCall(ctx, n, 2, "w2", true))
	same(t, must(b.Home(ctx, n)), "w2")
	same(t, must(b.TakenWith(ctx, n, 3)), []int{2, 3})
}

func TestAWakeupStaysUntilItsLatestCommitIsTaken(t *testing.T) {
	a, b, _ := nodes(t)
	ctx, wake := t.Context(), &store.Handover{Wake: true}
	next := event(add(t, a, "a", "ann", func(c *store.Commit) { c.Handover = wake }), 2)
	next.Handover = wake
	ok(t, a.Append(ctx, next))
	ok(t, a.Woken(ctx, store.Wakeup{Task: "a", Seq: 1}))
	same(t, must(b.OverdueWakeups(ctx, 0, 9)), []store.Wakeup{{Task: "a", Seq: 2}})
	ok(t, b.Woken(ctx, store.Wakeup{Task: "a", Seq: 2}))
	same(t, len(must(b.OverdueWakeups(ctx, 0, 9))), 0)
}
