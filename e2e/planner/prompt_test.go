package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/model/modeltest"
)

// fits checks every request so far against a window, of which a quarter is for the reply.
func (r rig) fits(window int) {
	r.T.Helper()
	for i, request := range r.model.Requests() {
		var wire struct {
			Tools []struct{ Function model.Function }
		}
		if err := json.Unmarshal(request.Body, &wire); err != nil {
			r.T.Fatal(err)
		}
		whole := model.Request{Messages: request.Messages}
		for _, tool := range wire.Tools {
			whole.Functions = append(whole.Functions, tool.Function)
		}
		if size := whole.Tokens(); size > window*3/4 {
			r.T.Errorf("request %d takes %d tokens of %d", i+1, size, window)
		}
	}
}

func TestLongConversationsAndOutputsFitTheWindow(t *testing.T) {
	t.Parallel()
	for _, window := range []int{4096, 16384} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			r := start(t, "--model-context", fmt.Sprint(window))
			r.model.Queue(modeltest.Text("Hello"))
			task := r.Ask("The first message")
			for i := range 12 {
				r.model.Queue(modeltest.Text(strings.Repeat("and so on ", 600)))
				task = r.followUp(task, fmt.Sprint("Message ", i)).Is(machine.Succeeded)
			}
			holds(t, strings.Join(task.Notes, ""), "earlier messages", "the ends of long texts")
			holds(t, r.last().Text(), "Message 10", "Older messages of this conversation are left out")
			lacks(t, r.last().Text(), "The first message")

			// A megabyte of output, a plan with a long text in it, and as many steps as a model may write.
			r.Write("big.txt", strings.Repeat("0123456789 ", 100_000))
			steps := "steps:\n  - {id: note, tool: file_write, args: {path: note.txt, content: " + strings.Repeat("word ", 10_000) + "}}"
			for i := range 49 {
				steps += fmt.Sprintf("\n  - {id: read%d, tool: file_read, args: {path: note.txt}}", i)
			}
			r.model.Queue(modeltest.Call("file_read", object{"path": "big.txt"}), propose(steps), modeltest.Text("Digits."))
			if task = r.followUp(task, "Read it").Approve().Is(machine.Succeeded); task.Answer != "Digits." {
				t.Fatalf("there was no review: %s", task.Reason)
			}
			holds(t, r.last().Text(), "Read it", "cut]", "write the answer")

			holds(t, r.Ask(strings.Repeat("long ", 20_000)).Is(machine.Failed).Error, "does not fit the window", "--model-context")
			r.fits(window)
		})
	}
}

func TestStructuredModeGivesUpItsExamplesOnlyInTheSmallestWindow(t *testing.T) {
	t.Parallel()
	for window, shown := range map[int]bool{4096: false, 8192: true} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			r := start(t, "--model-structured", "--model-context", fmt.Sprint(window))
			r.model.Queue(modeltest.Text("Hello"))
			notes := strings.Join(r.Ask("Hi").Is(machine.Succeeded).Notes, "")
			if strings.Contains(r.last().Text(), "Now: an example.") != shown || strings.Contains(notes, "the examples") == shown {
				t.Errorf("it noted %q of %s", notes, r.last().Text())
			}
			r.fits(window)
		})
	}
}

func TestALongAgentLoopDropsItsEarliestTurns(t *testing.T) {
	r := start(t, "--model-context", "2048")
	for i := range 40 {
		r.model.Queue(calculate(fmt.Sprint(i, " + 1000")))
	}
	r.model.Queue(completed(true, "Counted"))
	holds(t, strings.Join(r.Run(box("tools: [calculator]", "")).Is(machine.Succeeded).Notes, ""), "its own earliest turns")
	holds(t, r.last().Text(), "Goal: Do it", "1039", "earliest turns on this are left out")
	r.fits(2048)
}

func TestAPromptThatTheServerFindsTooLongIsShortened(t *testing.T) {
	r := start(t)
	r.model.Queue(modeltest.Error(http.StatusBadRequest, "This model's maximum context length is 4096 tokens. However, your messages resulted in 5000 tokens."), modeltest.Text("Hello"))
	holds(t, strings.Join(r.Ask("Hi").Is(machine.Succeeded).Notes, ""), "the tools' descriptions")
	if requests := r.model.Requests(); requests[1].Size > requests[0].Size/2 || !requests[1].Offers("tool_search") {
		t.Errorf("%d bytes became %d, with %v", requests[0].Size, requests[1].Size, requests[1].Tools)
	}
}

func TestEachPromptBeginsWithTheOneBefore(t *testing.T) {
	r := start(t)
	r.model.Queue(calculate("1"), calculate("1"), propose(`steps: [{id: a, tool: calculator, args: {expression: "2"}}]`), calculate("3"), modeltest.Text("Two."),
		modeltest.Text("Hello"))
	r.Ask("Count").Approve().Is(machine.Succeeded)
	r.Ask("Something else")
	requests := r.model.Requests()
	for i, next := range requests[1:5] {
		if before := requests[i]; !reflect.DeepEqual(before.Messages, next.Messages[:len(before.Messages)]) || !reflect.DeepEqual(before.Tools, next.Tools[:len(before.Tools)]) {
			t.Errorf("request %d rewrote its past:\n%s\n%s", i+2, before.Text(), next.Text())
		}
	}
	if first, other := requests[0], requests[5]; first.Messages[0].Text != other.Messages[0].Text || first.Offers(machine.AcceptResult) || !requests[4].Offers(machine.AcceptResult) {
		t.Error("the system prompt differs between tasks, or accept_result is not just for the review")
	}
}

// serveTools returns the file that names an MCP server as erp.
func serveTools(t *testing.T, server *mcp.Server) string {
	t.Helper()
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(site.Close)
	config := filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"erp": {"url": %q}}}`, site.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return config
}

func TestAmongHundredsOfToolsThePlannerLooksOneUp(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "erp"}, nil)
	type order struct {
		Number int `json:"order_number"`
	}
	add := func(name, description string) {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: description}, func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, order, error) {
			return nil, order{in.Number + 1}, nil
		})
	}
	for i := range 400 {
		add(fmt.Sprint("report_", i), "Make one of the many reports on the ledger.")
	}
	add("trace", "Find where a parcel is.")
	r := start(t, "--mcp-config", serveTools(t, server))
	r.model.Queue(modeltest.Call("tool_search", object{"query": "where is a parcel"}),
		propose(`{steps: [{id: a, tool: erp__trace, args: {order_number: 7}}], result: "${{ a.value.order_number }}"}`), accept)
	if task := r.Ask("Where is order 7?").Approve().Is(machine.Succeeded); task.Answer != "8" {
		t.Errorf("got %s", task)
	}
	requests := r.model.Requests()
	holds(t, requests[0].Text(), "The server erp has 401 tools")
	lacks(t, string(requests[0].Body), "order_number", "erp__trace")
	holds(t, requests[1].Last().Text, `{"tools":[{"name":"erp__trace"`, "order_number")
	r.fits(16384)
}

func TestStructuredModeHoldsAPlanToTheToolsSchemas(t *testing.T) {
	r := start(t, "--model-structured")
	move := func(name, arguments string) string {
		return fmt.Sprintf(`{"thought": "Next.", "call": {"name": %q, "arguments": %s}}`, name, arguments)
	}
	step := func(tool, args string) string {
		return move(machine.ProposePlan, fmt.Sprintf(`{"summary": "Do it", "steps": [{"id": "a", "title": "Do it", "tool": %q, "args": %s}]}`, tool, args))
	}
	r.model.Queue(modeltest.Text(step("agent", `{"goal": "Add", "tools": ["calculator"]}`)),
		modeltest.Text(move("calculator", `{"expression": "1 + 1"}`)), modeltest.Text(move(machine.TaskCompleted, `{"success": true, "summary": "2"}`)),
		modeltest.Text(move("final_answer", `{"text": "It is 2."}`)))
	if task := r.Ask("Add").Approve().Is(machine.Succeeded); task.Answer != "It is 2." || r.last().Tools != nil {
		t.Errorf("got %s", task)
	}
	requests := r.model.Requests()
	lacks(t, string(requests[1].Body), "final_answer")
	lacks(t, string(requests[0].Schema), machine.AcceptResult)
	holds(t, string(r.last().Schema), machine.AcceptResult)
	if planning := requests[0].Messages; !reflect.DeepEqual(planning, r.last().Messages[:len(planning)]) {
		t.Error("the review does not begin with the planner's prompt")
	}

	var schema jsonschema.Schema
	if err := json.Unmarshal(r.last().Schema, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	replies := map[string]bool{
		step("file_write", `{"path": "a", "content": "b"}`):                                        true,
		step("file_delete", `{"paths": "${{ b.value }}"}`):                                         true,
		step("restore", `{"task": "abc"}`):                                                         true,
		step("file_write", `{"path": "a"}`):                                                        false,
		step("file_write", `{"path": "a", "text": "b"}`):                                           false,
		step("file_list", `{}, "for_each": "${{ a.b[0].map(x, x['é']) }}"`):                        true,
		step("file_list", `{}, "for_each": "range(1, 9)"`):                                         false,
		strings.Replace(step("file_list", `{}`), `"steps"`, `"schedule": "0 8 * * 1", "steps"`, 1): true,
		step("write_file", `{}`):                                                                   false,
		step("upload", `{"path": "a", "connection": "none"}`):                                      false,
	}
	examples := 0
	for _, m := range requests[0].Messages {
		if m.Role == model.Assistant {
			replies[m.Text] = true
			var example struct {
				Call struct {
					Name      string
					Arguments json.RawMessage
				}
			}
			if json.Unmarshal([]byte(m.Text), &example) == nil && example.Call.Name == machine.ProposePlan {
				examples++
				r.Submit(object{"plan": example.Call.Arguments}).Is(machine.Waiting)
			}
		}
	}
	for reply, allowed := range replies {
		var v any
		if err := json.Unmarshal([]byte(reply), &v); err != nil || (resolved.Validate(v) == nil) != allowed {
			t.Errorf("the schema should allow (%v) %s: %v", allowed, reply, err)
		}
	}
	if examples == 0 {
		t.Error("the model was shown no example of a plan")
	}
}
