package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"errand/store"
	"errand/store/storetest"
)

func TestCompactingLeavesNoErasedWord(t *testing.T) {
	t.Parallel()
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	db, word := storetest.SQLite(t, dir), regexp.MustCompile(`w\d{12}x`)
	var tasks []*store.Task
	for i := range 400 {
		tasks = append(tasks, add(t, db, fmt.Sprint(i), "ann", func(c *store.Commit) {
			for range 1 + random.IntN(30) {
				c.Task.Goal += fmt.Sprintf("w%012dx ", random.Int64N(1e12))
			}
		}))
	}
	find := func(words string) string {
		return ids(db.Tasks(ctx, store.TaskFilter{Owner: "ann", Words: words, Limit: 9}))
	}
	same(t, find(tasks[0].Goal), "0")
	erased := map[string]bool{}
	for _, i := range random.Perm(len(tasks) - 1)[:320] {
		ok(t, db.DeleteTask(ctx, *tasks[i+1], []byte("gone\n"), nil))
		for _, w := range word.FindAllString(tasks[i+1].Goal, -1) {
			erased[w] = true
		}
	}
	ok(t, db.Compact(ctx))
	for _, file := range must(filepath.Glob(filepath.Join(dir, "*"))) {
		for _, w := range word.FindAll(must(os.ReadFile(file)), -1) {
			if erased[string(w)] {
				t.Errorf("%s holds %s", filepath.Base(file), w)
			}
		}
	}
	same(t, find(tasks[0].Goal), "0")
}
