package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"errand/store"
)

func chosen(f store.TaskFilter, task *store.Task) bool {
	is := func(want, value string) bool { return want == "" || want == value }
	pooled := f.Pool && task.Claimable
	lacks := func(word string) bool { return !slices.Contains(strings.Fields(task.Goal+" "+task.Answer), word) }
	return (f.Owner == task.Owner || pooled && f.Workspace != "" && f.Words == "") && (is(f.Token, task.Token) || pooled) &&
		is(f.Workspace, task.Workspace) && is(f.Status, task.Status) && is(f.Conversation, task.Conversation) &&
		(f.Before == 0 || task.N < f.Before) && !slices.ContainsFunc(strings.Fields(f.Words), lacks)
}

// Every mix of filters and words is checked against a plain scan, while tasks are added, end and are erased.
func TestListsAgreeWithAScan(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(values ...string) string { return values[random.IntN(len(values))] }
		words := func(most int) (text string) {
			for range random.IntN(most + 1) {
				text += pick("red", "red", "red", "red", "green", "green", "blue", "none", "ann") + " "
			}
			return text
		}
		var tasks []*store.Task // newest first
		found := 0
		for round := range 4 {
			for i := range 40 {
				tasks = slices.Insert(tasks, 0, add(t, db, fmt.Sprint("t", round, "-", i), pick("ann", "ann", "ann.b"), func(c *store.Commit) {
					c.Task.Workspace, c.Task.Token, c.Task.Claimable, c.Task.Goal = pick("ann", "home"), pick("", "bot", "bots"), i%5 == 0, words(5)
				}))
			}
			for _, task := range tasks {
				if task.Phase != store.Ended && random.IntN(2) == 0 {
					task.Answer = words(1)
					end(t, db, task, pick("succeeded", "failed"))
				}
			}
			gone := random.IntN(len(tasks))
			ok(t, db.DeleteTask(t.Context(), *tasks[gone], []byte("gone\n"), nil))
			tasks = slices.Delete(tasks, gone, gone+1)
			for range 150 {
				some := tasks[random.IntN(len(tasks))]
				f := store.TaskFilter{
					Owner: pick("ann", "ann.b"), Status: pick("", "", "", "running", "succeeded", "failed"), Workspace: pick("", "", "ann", "home"),
					Token: pick("", "", "bot"), Conversation: pick("", "", "", "", some.ID), Words: words(4), Pool: random.IntN(2) == 0,
					Before: some.N * random.Int64N(2), Limit: 1 + random.IntN(30),
				}
				var want []store.Task
				for _, task := range tasks {
					if chosen(f, task) && len(want) < f.Limit {
						want = append(want, *task)
					}
				}
				if got := ids(db.Tasks(t.Context(), f)); got != ids(want, nil) {
					t.Errorf("%+v gives %q, want %q", f, got, ids(want, nil))
				}
				found += min(len(want), 1)
			}
		}
		if found < 200 {
			t.Errorf("only %d of the lists had a task", found)
		}
	})
}
