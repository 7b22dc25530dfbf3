package telemetry

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/store"
)

func environment(t testing.TB, pairs string) {
	for _, name := range []string{"TRACES_EXPORTER", "SDK_DISABLED", "EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_PROTOCOL"} {
		t.Setenv("OTEL_"+name, "")
	}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

// No span is made here, so nothing is sent to these addresses.
func TestTracesAreOffUnlessAskedFor(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://collector.invalid "
	for pairs, want := range map[string]string{
		"": "off", "SERVICE_NAME=x": "off", endpoint: "on", "TRACES_EXPORTER=otlp": "on",
		endpoint + "TRACES_EXPORTER=none": "off", endpoint + "SDK_DISABLED=TRUE": "off",
		"TRACES_EXPORTER=zipkin": "use otlp or none", endpoint + "EXPORTER_OTLP_PROTOCOL=udp": "use http/protobuf or grpc",
	} {
		environment(t, pairs)
		watch, err := New(t.Context(), "test")
		got := map[bool]string{true: "on", false: "off"}[watch.tracer != nil]
		if err != nil {
			got = err.Error()
		}
		if _ = watch.Close(); !strings.HasSuffix(got, want) {
			t.Errorf("with %q: %s, want %s", pairs, got, want)
		}
	}
}

// step returns a function that shows a step's events to the observers, under default settings.
func step(t testing.TB) func() {
	environment(t, "")
	watch, err := New(t.Context(), "test")
	if err == nil {
		err = LogTo(io.Discard, "info", "text")
	}
	if err != nil {
		t.Fatal(err)
	}
	a, task, ref := &agent.Agent{}, journal.New(nil, store.Task{}), machine.Ref{Step: "s"}
	watch.Watch(a)
	events := []machine.Event{
		{Type: machine.PlanProposed, Plan: &plan.Plan{Steps: []plan.Step{{ID: "s"}}}, Terms: make([]machine.Terms, 1), Revision: new(0)},
		{Type: machine.PlanApproved},
		{Type: "step.started", Ref: ref, Tool: "calculator", Attempt: 1, Verdicts: []machine.Verdict{{Effect: "allow"}}},
		{Type: machine.StepFinished, Ref: ref, Status: machine.Succeeded},
	}
	for i := range events {
		task.Apply(&events[i])
	}
	t.Cleanup(func() {
		if watch.Metrics.calls.with(labels{"calculator", "succeeded"}).counts[0].Load() == 0 {
			t.Error("the step was not counted")
		}
	})
	return func() {
		for _, observe := range a.Observers {
			observe(task, events[2:])
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, step(t)); n != 0 {
		t.Errorf("a step makes %v allocations", n)
	}
}

func TestFamilyIsBoundedAndLosesNothing(t *testing.T) {
	f := newFamily("x", histogram, "", "a", "b")
	f.with(labels{"q\"\\\n", ""}).observe(5 * time.Millisecond)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range maxSeries + 9 {
				f.with(labels{fmt.Sprint(i), ""}).observe(time.Hour)
			}
		})
	}
	wg.Wait()
	var out strings.Builder
	f.write(&out)
	for _, want := range []string{
		`x_bucket{a="q\"\\\n",b="",le="0.001"} 0`, `x_bucket{a="q\"\\\n",b="",le="0.005"} 1`, `x_sum{a="0",b=""} 14400`, `x_count{a="other",b="other"} 40`,
	} {
		if !strings.Contains(out.String(), want+"\n") {
			t.Errorf("%s is missing", want)
		}
	}
}
