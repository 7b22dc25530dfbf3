// Package telemetry reports on tasks in logs, metrics and traces. It holds ids, names, counts and times,
// and never what a person, a model or a tool wrote.
package telemetry

import (
	"context"
	"strings"
	"time"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
)

// Telemetry watches one process's tasks and model calls.
type Telemetry struct {
	Metrics *Metrics
	tracer  *tracer // nil unless traces are exported
}

// New reads the OTEL_ variables. It contacts nothing.
func New(ctx context.Context, version string) (*Telemetry, error) {
	tracer, err := newTracer(ctx, version)
	return &Telemetry{newMetrics(version), tracer}, err
}

// Watch hooks into an agent that has not started yet.
func (t *Telemetry) Watch(a *agent.Agent) {
	a.Observers = append(a.Observers, logEvents, t.Metrics.observe)
	if t.tracer != nil {
		a.Observers, a.Trace = append(a.Observers, t.tracer.observe), t.tracer.call
	}
}

// ModelCall implements model.Watcher.
func (t *Telemetry) ModelCall(ctx context.Context, name string) func(model.Reply, error) {
	began, end := time.Now(), func(model.Reply, error) {}
	if t.tracer != nil {
		end = t.tracer.modelCall(ctx, name)
	}
	return func(reply model.Reply, err error) {
		t.Metrics.modelCall(name, time.Since(began), reply.Usage, err)
		end(reply, err)
	}
}

// closeWait keeps a collector that is down from holding up a shutdown.
const closeWait = 5 * time.Second

// Close sends the spans that are left. Losing them is logged, and is no failure of the process.
func (t *Telemetry) Close() error {
	if t.tracer != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		reportLoss(t.tracer.provider.Shutdown(ctx))
	}
	return nil
}

// endedCall returns the call that an event ends, if it ever started. The tool of any other is just a word that a model wrote.
func endedCall(t *journal.Task, e *machine.Event) *machine.Call {
	if !strings.HasSuffix(e.Type, machine.Finished) || e.Type == machine.TaskFinished {
		return nil
	}
	if c := t.Call(e.Ref); c != nil && c.Attempt > 0 {
		return c
	}
	return nil
}
