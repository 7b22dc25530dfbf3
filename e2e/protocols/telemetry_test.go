package protocols

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

// receiver decodes OTLP with the official definitions, over HTTP or gRPC.
type receiver struct {
	collector.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*otlp.Span
	text  string
}

func (r *receiver) Export(_ context.Context, in *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += in.String()
	for _, resource := range in.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			r.spans = append(r.spans, scope.Spans...)
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func (r *receiver) overHTTP(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var in collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(req.Body)
		if err := proto.Unmarshal(body, &in); err != nil || req.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", req.URL, err)
		}
		_, _ = r.Export(req.Context(), &in)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (r *receiver) overGRPC(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	collector.RegisterTraceServiceServer(server, r)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

// paths names each span by its ancestors, starting with the id of the first that was not received.
func (r *receiver) paths() (paths []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var path func(id []byte) string
	path = func(id []byte) string {
		for _, span := range r.spans {
			if slices.Equal(span.SpanId, id) {
				return path(span.ParentSpanId) + " > " + span.Name
			}
		}
		return hex.EncodeToString(id)
	}
	for _, span := range r.spans {
		paths = append(paths, path(span.SpanId))
	}
	slices.Sort(paths)
	return paths
}

// content stands in every text that a person, a model or a tool writes, and must show in no telemetry.
const content = "zebra"

func busyModel(t *testing.T) []string {
	usage := func(r modeltest.Reply) modeltest.Reply {
		r.Usage = model.Usage{Input: 100, Output: 10}
		return r
	}
	return harness.Model(modeltest.New(t,
		modeltest.Error(503, content),
		usage(modeltest.Call(content, object{}).Thinking(content)),
		usage(modeltest.Call("propose_plan", `{"summary": "zebra", "steps": [
			{"id": "w", "tool": "file_write", "args": {"path": "zebra.txt", "content": "zebra"}},
			{"id": "r", "tool": "file_read", "args": {"path": "no-zebra.txt"}, "on_error": "skip"},
			{"id": "t", "tool": "think", "args": {"prompt": "zebra"}},
			{"id": "a", "tool": "agent", "args": {"goal": "zebra ${{ t.text }}", "tools": ["calculator"]}}]}`)),
		usage(modeltest.Text(content)),
		usage(modeltest.Call("task_completed", object{"success": true, "summary": content})),
		usage(modeltest.Text(content))))
}

func TestOneTraceOverTwoProcesses(t *testing.T) {
	t.Parallel()
	const traceID, callerSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	r := &receiver{}
	s := harness.New(t, append(busyModel(t), "--log-level=debug", "--log-format=json")...)
	s.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + r.overHTTP(t), "OTEL_SERVICE_NAME=ours"}
	s.Launch()
	task := s.TaskOf(s.Call("POST /api/tasks", object{"goal": content}, "traceparent", "00-"+traceID+"-"+callerSpan+"-01")).Wait()
	s.Stop()
	s.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + r.overGRPC(t), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}
	s.Launch()
	task.Approve().Is(machine.Succeeded)
	s.Stop()

	root := callerSpan + " > invoke_agent errand"
	want := []string{root}
	for _, below := range []string{
		"execute_tool agent", "execute_tool agent > plan", "execute_tool agent > plan > chat scripted", "execute_tool file_read", "execute_tool file_write",
		"execute_tool think", "execute_tool think > chat scripted", "plan", "plan", "plan", "plan",
		"plan > chat scripted", "plan > chat scripted", "plan > chat scripted", "plan > chat scripted",
	} {
		want = append(want, root+" > "+below)
	}
	if got := r.paths(); !slices.Equal(got, want) {
		t.Errorf("the spans are:\n%s", strings.Join(got, "\n"))
	}
	hashes := map[string]bool{}
	for _, span := range r.spans {
		attrs := map[string]string{}
		for _, attr := range span.Attributes {
			attrs[attr.Key] = attr.Value.GetStringValue()
		}
		if hashes[attrs["errand.task.state_hash"]] = true; hex.EncodeToString(span.TraceId) != traceID || attrs["errand.task.id"] != task.ID || attrs["gen_ai.operation.name"] == "" {
			t.Errorf("a span is not the task's: %v", span)
		}
		if span.Name == "execute_tool file_read" && (span.Status.Code != otlp.Status_STATUS_CODE_ERROR || attrs["errand.step.id"] != "r") {
			t.Errorf("the failed call's span is %v", span)
		}
	}
	if len(hashes) < 4 || hashes[""] || !strings.Contains(r.text, `"ours"`) || !strings.Contains(r.text, "gen_ai.usage.input_tokens") {
		t.Errorf("the state's hashes are %v, in %s", hashes, r.text)
	}
	if all := r.text + s.Log(); strings.Contains(all, content) || strings.Contains(all, s.Token) {
		t.Errorf("content or a secret got out: %s", r.text)
	}
	if !slices.ContainsFunc(strings.Split(s.Log(), "\n"), func(line string) bool {
		var entry struct{ Msg, Task, Step, Tool string }
		return json.Unmarshal([]byte(line), &entry) == nil && entry == struct{ Msg, Task, Step, Tool string }{"step.finished", task.ID, "w", "file_write"}
	}) {
		t.Error("no line of the log names the task and its step")
	}
}

const sum = `steps: [{id: c, tool: calculator, args: {expression: 1 + 1}}]`

func TestSamplingKeepsOrDropsWholeTasks(t *testing.T) {
	t.Parallel()
	r, s := &receiver{}, harness.New(t)
	s.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + r.overHTTP(t), "OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.5"}
	s.Launch()
	const tasks = 40
	for range tasks {
		s.Run(sum)
	}
	s.Stop()
	counts := map[string]int{}
	for _, path := range r.paths() {
		counts[path]++
	}
	if kept := counts[" > invoke_agent errand"]; kept == 0 || kept == tasks || len(counts) != 2 || counts[" > invoke_agent errand > execute_tool calculator"] != kept {
		t.Errorf("the spans are %v", counts)
	}
}

func TestMetricsAndTheDefaultLog(t *testing.T) {
	if harness.Clustered() {
		t.Skip("each process counts only its own calls")
	}
	t.Parallel()
	s := harness.Start(t, busyModel(t)...)
	scraper := s.AddUser("scraper", "viewer")
	s.With("").Call("GET /metrics", nil).Want(http.StatusUnauthorized)
	task := s.Ask(content)
	stream := task.Follow()
	stream.Until(machine.DecisionOpened)
	scraper.Call("GET /metrics", nil).Want(http.StatusOK, "\nerrand_tasks_waiting 1\n", "\nerrand_subscribers 1\n", "\nerrand_queue_depth 0\n")
	task.Approve().Is(machine.Succeeded)
	// The count follows the commit that the reply waited for.
	harness.Eventually(t, "the task to be counted", func() bool {
		return strings.Contains(string(scraper.Call("GET /metrics", nil).Body), `errand_task_duration_seconds_count{status="succeeded"} 1`)
	})
	page := scraper.Call("GET /metrics", nil).Lacks(content).Want(http.StatusOK,
		`errand_model_tokens_total{model="compatible/scripted",type="input"} 500`+"\n", `errand_retries_total{tool="model"} 1`+"\n",
		`errand_call_duration_seconds_bucket{tool="file_write",status="succeeded",le="+Inf"} 1`+"\n", `errand_verdicts_total{effect="allow"}`,
		`errand_decisions_total{kind="plan",choice="approve"} 1`+"\n", `errand_model_duration_seconds_count{model="compatible/scripted",status="failed"} 1`+"\n")

	lint := exec.Command(testenv.Program(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(string(page.Body))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
	if s.Stop(); strings.Count(s.Log(), task.ID) != 1 {
		t.Error("the default log should have one line for a task")
	}
}
