//go:build linux

// Package cluster_test measures a cluster on one machine, with a PostgreSQL and a Temporal that both sync each commit:
//
//	go test ./bench/cluster -bench . -benchtime 1x
package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"errand/e2e/harness"
)

const (
	chainSteps = 10
	chainTasks = 96
	atOnce     = 32
)

// BenchmarkChain runs tasks of ten steps that each add one to the last result, on one Temporal server.
func BenchmarkChain(b *testing.B) {
	s := startServices(b)
	measure := func(b *testing.B, task func() error, processes map[string]int) {
		processes["temporal"] = s.temporal.PID()
		drive(b, atOnce, atOnce, task) // warms up
		before := cpuOf(processes)
		took := drive(b, chainTasks, atOnce, task)
		b.ReportMetric(chainTasks*chainSteps/took.Seconds(), "steps/s")
		for name, used := range cpuOf(processes) {
			b.ReportMetric((used-before[name]).Seconds()*1000/(chainTasks*chainSteps), name+"-cpu-ms/step")
		}
		b.ReportMetric(drive(b, 5, 1, task).Seconds()*1000/(5*chainSteps), "alone-ms/step")
	}
	b.Run("activities", func(b *testing.B) { measure(b, plainChain(b, s.temporal.Addr()), map[string]int{}) })
	b.Run("errand", func(b *testing.B) {
		api := s.api(b)
		w := launch(api.Worker())
		steps := []harness.Object{{"id": "s1", "tool": "calculator", "args": harness.Object{"expression": "0 + 1"}}}
		for i := 2; i <= chainSteps; i++ {
			steps = append(steps, harness.Object{"id": fmt.Sprint("s", i), "tool": "calculator", "args": harness.Object{"expression": fmt.Sprintf("${{ s%d.value }} + 1", i-1)}})
		}
		plan := harness.Object{"steps": steps, "result": fmt.Sprintf("${{ s%d.value }}", chainSteps)}
		measure(b, task(api, plan, fmt.Sprint(chainSteps)), map[string]int{"api": api.Process().Pid, "worker": w.Process().Pid, "postgres": s.postgres.PID()})
		b.ReportMetric(residentMB(w.Process().Pid), "worker-MB")
	})
}

func increment(_ context.Context, n int) (int, error) { return n + 1, nil }

func chain(ctx workflow.Context) (n int, err error) {
	ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
	for i := 0; err == nil && i < chainSteps; i++ {
		err = workflow.ExecuteActivity(ctx, increment, n).Get(ctx, &n)
	}
	return n, err
}

// plainChain is the same work as bare activities: no HTTP, gate or journal, and the client in the worker's process.
func plainChain(b *testing.B, addr string) func() error {
	c, err := client.Dial(client.Options{HostPort: addr, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	ok(b, err)
	b.Cleanup(c.Close)
	w := worker.New(c, "plain", worker.Options{MaxConcurrentWorkflowTaskPollers: 16, MaxConcurrentActivityTaskPollers: 8})
	w.RegisterWorkflow(chain)
	w.RegisterActivity(increment)
	ok(b, w.Start())
	b.Cleanup(w.Stop)
	return func() (err error) {
		n := 0
		run, err := c.ExecuteWorkflow(b.Context(), client.StartWorkflowOptions{TaskQueue: "plain", EnableEagerStart: true}, chain)
		if err == nil {
			err = run.Get(b.Context(), &n)
		}
		if err == nil && n != chainSteps {
			err = fmt.Errorf("the chain gave %d", n)
		}
		return err
	}
}

// BenchmarkSlots runs calls that take half a second on workers with four slots each.
func BenchmarkSlots(b *testing.B) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(500 * time.Millisecond)
		fmt.Fprint(w, "done")
	}))
	b.Cleanup(site.Close)
	api := startServices(b).api(b, harness.Allow(site.URL), "--worker-slots=4")
	fetch := task(api, api.Plan(`{steps: [{id: f, tool: http_request, args: {method: GET, url: "`+site.URL+`"}}], result: "${{ f.text }}"}`), "done")
	var took [2]time.Duration
	for i := range took {
		launch(api.Worker())
		drive(b, 8, 8, fetch)
		took[i] = drive(b, 96, atOnce, fetch)
		b.ReportMetric(took[i].Seconds(), fmt.Sprintf("s-on-%d", i+1))
	}
	b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "speed-up")
}
