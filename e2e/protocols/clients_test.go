// Package protocols tests the real binary with clients that other people wrote.
package protocols

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"errand/agent/model"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

type object = harness.Object

var fileToWrite = regexp.MustCompile(`write (\w+\.txt)`)

// obedient is a model that does as its latest message says.
func obedient(r modeltest.Request) modeltest.Reply {
	var goal string
	var history []string
	for _, m := range r.Messages {
		if m.Role != model.System {
			history = append(history, m.Text)
		}
		if m.Role == model.User {
			goal = m.Text
		}
	}
	_, words, says := strings.Cut(goal, "say ")
	last := r.Last()
	switch file := fileToWrite.FindStringSubmatch(last.Text); {
	case r.Offers("accept_result"):
		return modeltest.Text("Written.")
	case strings.Contains(goal, "read and say") && last.Role != model.Tool:
		return modeltest.Call("file_read", object{"path": "private.txt"}).Thinking("Let me look.")
	case says:
		return modeltest.Text(strings.ReplaceAll(words, "EVIL", "evil.example")) // an address in the goal would be vouched for
	case strings.HasSuffix(goal, "recall"):
		return modeltest.Text(strings.Join(history, "\n"))
	case strings.HasSuffix(goal, "break"):
		return modeltest.Error(400, "no")
	case strings.HasSuffix(goal, "ask me") && last.Role != model.Tool:
		return modeltest.Call("ask_user", object{"question": "Which?"})
	case file != nil:
		return modeltest.Call("propose_plan", object{"steps": []object{{"id": "w", "tool": "file_write", "args": object{"path": file[1], "content": "x"}}}})
	}
	return modeltest.Text("I heard " + last.Text)
}

// node prepares a script of testdata, which is told of a server at url.
func node(t *testing.T, s *harness.Server, url string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := os.Stat("testdata/node_modules"); err != nil {
		testenv.Missing(t, "npm install in e2e/protocols/testdata")
	}
	about, err := json.Marshal(object{"url": url, "approver": s.Token, "limited": s.AddToken("admin", "limited", false).Token, "workspace": s.Workspace})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "node"), args...)
	cmd.Dir, cmd.Env = "testdata", append(os.Environ(), "SERVER="+string(about))
	return cmd
}

func TestClients(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"openai", "mcp", "agui"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			s := harness.Start(t, harness.Model(modeltest.Func(t, obedient))...)
			s.Write("private.txt", "a secret")
			if out, err := node(t, s, s.URL, "--test-reporter=spec", client+".js").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestThePersonIsToldWhileAModelFollowsTheTask(t *testing.T) {
	t.Parallel()
	var told atomic.Value
	phone := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		told.Store(string(body))
	}))
	defer phone.Close()
	question, hold := modeltest.Hang(modeltest.Call("ask_user", object{"question": "Which?"}))
	s := harness.Start(t, harness.Model(modeltest.New(t, question), "--max-running=1")...)
	s.Call("POST /api/connections", object{"name": "phone", "kind": "webhook", "url": phone.URL}).Want(http.StatusCreated)
	reply := s.Call("POST /mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "submit_task", "arguments": {"goal": "Pick", "wait": 0}}}`,
		"Accept", "application/json, text/event-stream").Want(http.StatusOK, "/#/tasks/")
	id := string(regexp.MustCompile(`/#/tasks/(\w+)`).FindSubmatch(reply.Body)[1])
	s.Task(id).Follow().Until("model.started")

	s.Submit(object{"plan": s.Plan(sum), "approve": true})
	s.Call("GET /metrics", nil).Want(http.StatusOK, "\nerrand_queue_depth 1\n", "\nerrand_tasks_running 1\n")
	hold.Release()
	harness.Eventually(t, "a notification", func() bool {
		body, _ := told.Load().(string)
		return strings.Contains(body, id)
	})
}
