package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/store"
)

const counter, gauge, histogram = "counter", "gauge", "histogram"

// Metrics count what this process has done since it started.
type Metrics struct {
	version                                                    string
	tasks, calls, models, tokens, retries, verdicts, decisions *family
}

func newMetrics(version string) *Metrics {
	return &Metrics{
		version:   version,
		tasks:     newFamily("errand_task_duration_seconds", histogram, "Running time of ended tasks, without waits for a person.", "status"),
		calls:     newFamily("errand_call_duration_seconds", histogram, "Tool calls, from the first attempt to the end.", "tool", "status"),
		models:    newFamily("errand_model_duration_seconds", histogram, "Requests to models.", "model", "status"),
		tokens:    newFamily("errand_model_tokens_total", counter, "Tokens sent to and written by models.", "model", "type"),
		retries:   newFamily("errand_retries_total", counter, "Calls that were tried again.", "tool"),
		verdicts:  newFamily("errand_verdicts_total", counter, "What the rules said of calls' needs.", "effect"),
		decisions: newFamily("errand_decisions_total", counter, "Closed decisions.", "kind", "choice"),
	}
}

func (m *Metrics) observe(t *journal.Task, events []machine.Event) {
	for i := range events {
		e := &events[i]
		for _, verdict := range e.Verdicts {
			m.verdicts.with(labels{verdict.Effect}).add(1)
		}
		switch c := endedCall(t, e); {
		case c != nil && !c.IsModel():
			m.calls.with(labels{c.Tool, string(e.Status)}).observe(e.Time.Sub(c.Started))
		case e.Type == machine.TaskFinished:
			m.tasks.with(labels{string(e.Status)}).observe(t.Used)
		case e.Type == machine.DecisionClosed:
			m.decisions.with(labels{e.Kind, e.Choice}).add(1)
		case strings.HasSuffix(e.Type, machine.Retrying):
			tool := "model"
			if c := t.Call(e.Ref); c != nil && !e.IsModel() {
				tool = c.Tool
			}
			m.retries.with(labels{tool}).add(1)
		}
	}
}

func (m *Metrics) modelCall(name string, took time.Duration, usage model.Usage, err error) {
	status := machine.Succeeded
	if errors.Is(err, context.Canceled) {
		status = machine.Cancelled
	} else if err != nil {
		status = machine.Failed
	}
	m.models.with(labels{name, string(status)}).observe(took)
	m.tokens.with(labels{name, "input"}).add(usage.Input)
	m.tokens.with(labels{name, "output"}).add(usage.Output)
}

// Write gives every metric in Prometheus's text format, with the gauges that only the caller knows.
func (m *Metrics) Write(w io.Writer, tasks store.Census, subscribers int) {
	for _, f := range []*family{m.tasks, m.calls, m.models, m.tokens, m.retries, m.verdicts, m.decisions} {
		f.write(w)
	}
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(memory)
	write := func(name, set, help string, value any) {
		writeHead(w, name, gauge, help)
		fmt.Fprintf(w, "%s%s %d\n", name, set, value)
	}
	write("errand_queue_depth", "", "Tasks that are ready and wait for a place to run.", tasks.Ready)
	write("errand_tasks_running", "", "Tasks that hold a place, or an outside agent's lease.", tasks.Active)
	write("errand_tasks_waiting", "", "Tasks that wait for a person.", tasks.Waiting)
	write("errand_subscribers", "", "Open event streams.", subscribers)
	write("errand_goroutines", "", "Goroutines in the process.", runtime.NumGoroutine())
	write("errand_memory_bytes", "", "Memory that the Go runtime holds.", memory[0].Value.Uint64()-memory[1].Value.Uint64())
	write("errand_build_info", "{"+label("version", m.version)+"}", "The program's version.", 1)
}
