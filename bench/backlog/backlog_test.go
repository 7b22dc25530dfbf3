// Package backlog measures, through the real program, what long queues cost.
package backlog

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/e2e/harness"
)

func fill(b *testing.B, s *harness.Server, n int, task func(i int) harness.Object) {
	var requests errgroup.Group
	requests.SetLimit(64)
	for i := range n {
		requests.Go(func() error {
			r, err := s.Try("POST /api/tasks", task(i))
			if err == nil && r.Status != http.StatusCreated {
				err = fmt.Errorf("%d: %s", r.Status, r.Body)
			}
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkClaim gives the median of 501 claims from each of two pools, in turns so that noise hits both alike.
func BenchmarkClaim(b *testing.B) {
	const claims = 501
	var servers []*harness.Server
	for _, size := range []int{10_000, 100_000} {
		s := harness.Start(b)
		fill(b, s, size, func(i int) harness.Object {
			return harness.Object{"goal": fmt.Sprint("Task ", i), "claimable": true, "priority": 1 + i%9}
		})
		s.Call("GET /api/tasks?q=none", nil).Want(http.StatusOK) // finishes the search index
		servers = append(servers, s)
	}
	var times [2][]time.Duration
	for i := range 2 * claims {
		start := time.Now()
		servers[i%2].Call("POST /api/workspaces/default/claim", harness.Object{"agent": "bench"}).Want(http.StatusOK)
		times[i%2] = append(times[i%2], time.Since(start))
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[claims/2].Microseconds()) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "µs@10k")
	b.ReportMetric(median(1), "µs@100k")
	b.ReportMetric(median(1)/median(0), "ratio")
}

// BenchmarkWaiting gives the resident memory that 10,000 tasks add while each waits for approval:
// straight after they were made, with no pause for the collector, and again after a restart. It needs Linux.
func BenchmarkWaiting(b *testing.B) {
	s := harness.Start(b)
	resident := func() float64 {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process().Pid))
		if err != nil {
			b.Fatal(err)
		}
		kB, _ := strconv.ParseFloat(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		return kB * 1024 / 1e6
	}
	task := harness.Object{"plan": s.Plan(`{steps: [{id: w, tool: file_write, args: {path: a.txt, content: Hello}}]}`)}
	s.Submit(task).Wait().Decision("plan")
	before := resident()
	for range 10_000 {
		s.Submit(task)
	}
	s.Submit(task).Wait().Decision("plan")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(before, "MB-before")
	b.ReportMetric(resident()-before, "MB-added")
	s.Restart()
	s.Submit(task).Wait().Decision("plan")
	b.ReportMetric(resident()-before, "MB-restarted")
}
