package cluster_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/store"
	"errand/store/storetest"
)

// After an outage of Temporal, a worker is asked about each of its calls until that ends. The test plays that worker.
func TestACallThatEndsWhileItIsAskedAboutCostsNoOther(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL)))
	task := a.Submit(object{"approve": true, "plan": a.Plan(`steps: [{id: p, tool: web_fetch, for_each: "${{ [1, 2] }}",
    args: {url: "` + site.URL + `/page"}}]`)})
	ctx, db := t.Context(), storetest.Postgres(t, a.Database, store.Guest)
	load := func() *journal.Task {
		folded, err := journal.Load(ctx, db, task.ID)
		ok(t, err)
		return folded
	}
	finish := func(c *machine.Call) {
		folded, out := load(), machine.Output{}
		result := machine.Result{Ref: c.Ref, Claim: c.Claim, Output: machine.Value{JSON: []byte("{}")}}
		ok(t, machine.Next(&folded.State, machine.Moment{Now: time.Now(), Hold: true}, result, &out))
		events, err := folded.Blobs.Encode(out.Events)
		ok(t, err)
		ok(t, db.Append(ctx, &store.Commit{Entry: store.Entry{Seq: out.Events[0].Seq, Events: events}, Task: &folded.Row}))
	}
	calls := load().InFlight()
	if len(calls) != 2 {
		t.Fatalf("%d calls are in flight", len(calls))
	}
	for _, c := range calls {
		ok(t, db.TakeCall(ctx, load().Row.N, c.Claim, "the test", false))
	}

	first, once := task.ID+"/"+strconv.Itoa(calls[0].Claim), sync.Once{}
	db.Handle("running", func(key string) bool {
		if key == first {
			once.Do(func() { finish(calls[0]) })
		}
		return key != first
	})
	launch(a.Worker())
	harness.Eventually(t, "the question about the first call to be settled", func() bool {
		return len(load().InFlight()) < 2 && strings.Count(workflows(t, "describe", "--workflow-id", task.ID, "--output", "json"), `"call_tool"`) < 2
	})
	if left := load().InFlight(); len(left) != 1 || left[0].Claim != calls[1].Claim {
		t.Fatalf("the second call was given up on: %s", a.Task(task.ID))
	}
	finish(calls[1])
	task.Wait().Is(machine.Succeeded)
	if site.count("/page") > 0 {
		t.Error("a call that was another's was made")
	}
}
