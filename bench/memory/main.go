// Command memory times memory_query on 10,000 and on 100,000 memories.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/store"
	"errand/tools"
	"errand/tools/memory"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

var queries = []struct{ name, user, args string }{
	{"no words", "ann", `{}`},
	{"a word in every memory", "ann", `{"query": "note"}`},
	{"three common words", "ann", `{"query": "note w0 w1"}`},
	{"two middling words", "ann", `{"query": "w10 w20"}`},
	{"a word in one old memory", "ann", `{"query": "n77"}`},
	{"a common and a rare word", "ann", `{"query": "note n77"}`},
	{"a common word and a type", "ann", `{"query": "note", "type": "t7"}`},
	{"a question, partly matched", "ann", `{"query": "which note has w0 and n77"}`},
	{"a common word, another user", "bob", `{"query": "note"}`},
	{"common words that never meet", "ann", `{"query": "even odd"}`},
	{"common words that seldom meet", "ann", `{"query": "even third"}`},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	var stores []*tools.Tool
	for _, size := range []int{10_000, 100_000} {
		dir, err := os.MkdirTemp("", "errand-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		db, err := store.Open(ctx, dir)
		if err != nil {
			return err
		}
		defer db.Close()
		changes, err := undo.New(db, dir)
		if err == nil {
			err = fill(ctx, db, size)
		}
		if err != nil {
			return err
		}
		all := memory.Tools(db, changes)
		stores = append(stores, all[slices.IndexFunc(all, func(t *tools.Tool) bool { return t.Name == "memory_query" })])
	}
	fmt.Printf("%-30s %10s %10s %6s %18s\n", "median of 201 queries", "10,000", "100,000", "ratio", "first at 100,000")
	for _, q := range queries {
		call := &tools.Call{Env: &tools.Env{User: q.user, Workspace: q.user, Zone: time.UTC}, Host: &tooltest.Host{}}
		var times [2][]time.Duration
		for i := range 2 * 201 { // in turns, so that noise hits both alike
			start := time.Now()
			bound, err := stores[i%2].Bind([]byte(q.args))
			if err == nil {
				_, err = bound.Run(ctx, call)
			}
			if err != nil {
				return err
			}
			times[i%2] = append(times[i%2], time.Since(start))
		}
		first := times[1][0].Round(time.Microsecond)
		small, large := median(times[0]), median(times[1])
		fmt.Printf("%-30s %10s %10s %6.2f %18s\n", q.name, small, large, float64(large)/float64(small), first)
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2].Round(time.Microsecond)
}

// fill stores notes whose words follow Zipf's law. The oldest thirty are bob's.
func fill(ctx context.Context, db *store.DB, size int) error {
	for _, name := range []string{"ann", "bob"} {
		if err := db.AddUser(ctx, store.User{Name: name, Role: store.Admin}); err != nil {
			return err
		}
	}
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	var saves errgroup.Group
	saves.SetLimit(256)
	for i := range size {
		text := "note " + []string{"even", "odd"}[i%2]
		if i%6 == 3 || i%(size/10) == 100 { // of the even ones, just ten
			text += " third"
		}
		for range 15 {
			text += fmt.Sprint(" w", words.Uint64())
		}
		m := store.Memory{MemorySpace: store.MemorySpace{Scope: memory.User, Owner: "ann"}, Key: fmt.Sprint("n", i), Type: fmt.Sprint("t", i%50)}
		if m.Value, _ = json.Marshal(text); i < 30 {
			m.Owner = "bob"
		}
		saves.Go(func() error {
			_, err := memory.Save(ctx, db, m, nil, "")
			return err
		})
	}
	return saves.Wait()
}
