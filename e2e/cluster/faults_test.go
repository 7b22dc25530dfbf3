//go:build unix

package cluster_test

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/agent/machine"
	"errand/e2e/harness"
)

func TestAKilledWorkersReadsRunAgainAndItsPostWaitsForAPerson(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL), "--max-per-host=20"))
	b, doomed := launch(a.Node()), launch(a.Worker())
	post := site.post(a, "/before", "/held/post", "/after")
	reads := b.Submit(object{"approve": true, "plan": b.Plan(`steps: [{id: r, tool: web_fetch, for_each: "${{ [1, 2, 3, 4, 5, 6, 7, 8] }}",
    args: {url: "` + site.URL + `/held/get"}}]`)})
	site.await("/held/post", 1)
	site.await("/held/get", 8)
	launch(a.Worker())

	doomed.Kill()
	killed := time.Now()
	site.open()
	post = b.Task(post.ID).Wait().Is(machine.Waiting)
	t.Logf("noticed after %s", time.Since(killed).Round(time.Second))
	post.Decide("unknown", "done").Wait().Is(machine.Succeeded)
	reads.Wait().Is(machine.Succeeded) // eight lost calls are one restart, not past the limit of five
	site.once("/before", "/held/post", "/after")
}

func TestAFrozenWorkerThatWakesRepeatsNothing(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL), "--max-per-host=1"))
	b, frozen := launch(a.Node()), launch(a.Worker())
	sent := site.post(a, "/held/sent", "/after")
	site.await("/held/sent", 1)
	// This one is in the worker's hands, and will be sent as soon as the first gives up the host.
	unsent := site.post(b, "/unsent")
	harness.Eventually(t, "the worker to have the second call", func() bool { return started(t, unsent.ID) })
	launch(a.Worker())

	ok(t, frozen.Process().Signal(syscall.SIGSTOP))
	// The signal takes hold a little later. Until then the worker could still take the reply and commit it.
	for {
		if _, err := syscall.Wait4(frozen.Process().Pid, nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			ok(t, err)
			break
		}
	}
	froze := time.Now()
	site.open()
	sent.Wait().Is(machine.Waiting)
	t.Logf("noticed after %s", time.Since(froze).Round(time.Second))
	unsent.Wait().Is(machine.Succeeded)

	ok(t, frozen.Process().Signal(syscall.SIGCONT))
	if code := frozen.Stop(); code != 0 { // it first sees its calls out
		t.Errorf("the worker exited with %d", code)
	}
	sent.Wait().Decide("unknown", "done").Wait().Is(machine.Succeeded)
	site.once("/held/sent", "/after", "/unsent")
}

func TestAStreamResumesOnAnotherNode(t *testing.T) {
	site := newSite(t)
	a := launch(prepare(t, harness.Allow(site.URL)))
	b := launch(a.Node())
	launch(a.Worker())
	launch(a.Worker())
	task := site.post(a, "/first", "/held/second", "/third")
	stream := task.Follow()
	stream.Until("step.finished")
	a.Kill()
	seen := stream.All()

	resumed := b.Follow(task.Path()+"/events", seen[len(seen)-1].ID)
	site.open()
	seen = append(seen, resumed.All()...)
	for i, e := range seen {
		if e.ID != strconv.Itoa(i+1) {
			t.Fatalf("event %d has the id %s", i+1, e.ID)
		}
	}
	if last := seen[len(seen)-1]; last.Type != "task.finished" || last.Status != machine.Succeeded {
		t.Errorf("the stream ended with %s", last.Data)
	}
	site.once("/first", "/held/second", "/third")
}

func TestRestartsOfPostgresAndTemporalLoseNothing(t *testing.T) {
	servers := own(t)
	first, second := newSite(t), newSite(t)
	a := launch(servers.node(t, harness.Allow(first.URL, second.URL)))
	b := launch(a.Node())
	workers := []*harness.Server{launch(a.Worker()), launch(a.Worker())}

	// A call ends while its result has nowhere to go.
	task := first.post(a, "/held/post", "/after")
	stream := b.Follow("/api/events", "0")
	stream.Until("step.started")
	first.await("/held/post", 1)
	ok(t, servers.postgres.Crash())
	first.open()
	a.Call("GET "+task.Path(), nil).Want(http.StatusServiceUnavailable)
	ok(t, servers.postgres.Start())
	stream.Until("task.finished")
	task.Wait().Is(machine.Succeeded)
	first.once("/held/post", "/after")

	// One call is under way, and one task is made, while Temporal is down.
	task = second.post(a, "/held/post", "/after")
	second.await("/held/post", 1)
	ok(t, servers.temporal.Crash())
	meanwhile := second.post(b, "/meanwhile")
	harness.Eventually(t, "the outage to outlast a heartbeat", func() bool {
		return strings.Contains(a.Log()+b.Log()+workers[0].Log()+workers[1].Log(), "workflows cannot be woken")
	})
	ok(t, servers.temporal.Start())
	meanwhile.Wait().Is(machine.Succeeded)
	second.open()
	task.Wait().Is(machine.Succeeded)
	second.once("/held/post", "/after", "/meanwhile")
}
