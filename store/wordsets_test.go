package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"errand/store"
)

// Queries of common words are checked against a plain scan, while memories are added, replaced and erased.
func TestCommonWordsThatSeldomMeet(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(4, 2))
		spaces := []store.MemorySpace{{Scope: "user"}, {Scope: "workspace"}}
		current := make([]store.Memory, 1200)
		for round := range 3 {
			var saves errgroup.Group
			for _, i := range random.Perm(len(current))[:len(current)>>round] {
				text := []string{"note cats", "note dogs", "note cat dog"}[random.IntN(41)/20]
				m := store.Memory{MemorySpace: spaces[i%2], Key: fmt.Sprint(i), Type: fmt.Sprint("t", i%3), Value: fmt.Appendf(nil, "%q", text)}
				saves.Go(func() (err error) {
					current[i], err = db.SaveMemory(ctx, m, nil, "")
					return err
				})
			}
			same(t, saves.Wait(), nil)
			newest := slices.SortedFunc(slices.Values(current), func(a, b store.Memory) int { return int(b.ID - a.ID) })
			same(t, db.EraseMemory(ctx, newest[0].MemorySpace, newest[0].Key), nil)
			current[slices.IndexFunc(current, func(m store.Memory) bool { return m.ID == newest[0].ID })] = store.Memory{}
			for _, q := range []store.MemoryQuery{
				{Words: []string{"cat", "dog"}, Spaces: spaces, Limit: 1000},
				{Words: []string{"cat", "dog"}, Spaces: spaces[:1], Limit: 3},
				{Words: []string{"cat", "dog", "note"}, Spaces: spaces, Type: "t1", Limit: 1000, Before: newest[400].ID},
				{Words: []string{"cat", "note"}, Spaces: spaces[1:], Limit: 20},
				{Words: []string{"cat", "note"}, Spaces: spaces[1:], Limit: 200},
			} {
				var want, got []string
				for _, m := range newest[1:] {
					lacks := slices.ContainsFunc(q.Words, func(word string) bool { return !strings.Contains(string(m.Value), word) })
					if !lacks && slices.Contains(q.Spaces, m.MemorySpace) && (q.Type == "" || q.Type == m.Type) && (q.Before == 0 || m.ID < q.Before) && len(want) < q.Limit {
						want = append(want, m.Key)
					}
				}
				for _, m := range must(db.FindMemories(ctx, q)) {
					got = append(got, m.Key)
				}
				if len(want) == 0 || !slices.Equal(got, want) {
					t.Errorf("round %d, %+v: got %v, want %v", round, q, got, want)
				}
			}
		}
	})
}
