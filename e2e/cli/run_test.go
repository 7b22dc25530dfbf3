//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

func proposal(path string) modeltest.Reply {
	return modeltest.Call("propose_plan", object{"steps": []object{{"id": "w", "tool": "file_write", "args": object{"path": path, "content": "hello"}}}})
}

// slowSite answers each request once it is released.
func slowSite(t *testing.T) (url string, arrived, release chan struct{}) {
	arrived, release = make(chan struct{}, 10), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		select {
		case <-release:
			fmt.Fprint(w, "at last")
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(site.Close)
	return site.URL, arrived, release
}

func fetching(t *testing.T, url string) string {
	return planFile(t, `{steps: [{id: f, title: Fetch it, tool: web_fetch, args: {url: "`+url+`"}}], result: "${{ f.text }}"}`)
}

func await(t *testing.T, arrived chan struct{}) {
	harness.Eventually(t, "a request", func() bool { return len(arrived) > 0 })
	<-arrived
}

func TestTheMainJobWithNoServer(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	model := modeltest.New(t, modeltest.Call("ask_user", object{"question": "Which name?"}), proposal("b.txt"), proposal("a.txt"), modeltest.Text("I made it."))
	s := harness.New(t)

	p := atTerminal(s, append([]string{"run", "Make a file"}, harness.Model(model)...)...)
	p.shows("Which name?", "Your answer").types("any\n")
	p.answers("", "writes b.txt").answers("maybe").answers("r").shows("What should change?").types("call it a\n")
	p.shows("writes a.txt")
	holds(s, "a.txt", "")
	p.answers("y").exits(0).prints("I made it.\n")
	holds(s, "a.txt", "hello")
	holds(s, "b.txt", "")
	if said := model.Requests()[2].Text(); !strings.Contains(said, "any") || !strings.Contains(said, "call it a") {
		t.Errorf("the model was told %s", said)
	}

	run(s, 0, "tasks").lists("succeeded", "Make a file")
	run(s, 0, "show", "last").lists("file_write", "created a.txt", "I made it.")
	run(s, 0, "export").lists(`"Make a file"`)
	run(s, 0, "undo", "last", "--yes")
	holds(s, "a.txt", "")
}

func TestEveryOtherDecisionAtTheTerminal(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	defer site.Close()
	s := harness.Start(t, harness.Allow(site.URL))
	editor := planFile(t, `sed 's/file_wrong/file_write/; t; s/file_write/file_wrong/; s/draft/final/' "$1" >"$1.new" && mv "$1.new" "$1"`)
	s.Env = []string{"EDITOR=sh " + editor}

	p := atTerminal(s, "run", planFile(t, `steps:
- {id: w, tool: file_write, args: {path: a.txt, content: draft}, confirm: true}
- {id: r, tool: file_read, args: {path: missing.txt}}
- {id: p, tool: http_request, args: {method: POST, url: "`+site.URL+`"}}
result: All done`))
	p.answers("e\ny", "No undo") // the y is typed ahead, and must approve nothing
	p.answers("e", "line 3, step w", "file_wrong")
	p.answers("yes", "final").answers("y", "Permission for w", "final")
	p.answers("r", "A failure in r", "missing.txt").answers("s", "A failure in r")
	p.answers("d", "not known whether p happened").exits(0).prints("All done\n")
	holds(s, "a.txt", "final")

	atTerminal(s, "run", planFile(t, writeHello)).answers("n").exits(4).prints("")
	atTerminal(s, "run", planFile(t, writeHello)).shows("> ").types("\x04").exits(3).shows("errand decide")
	holds(s, "a.txt", "final")

	p = atTerminal(s, "watch", "last").shows("> ")
	run(s, 0, "approve", "last").prints("Written\n")
	p.shows("Decided elsewhere").exits(0).prints("Written\n")
}

func TestScripts(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	hello := planFile(t, writeHello)

	piped := command(s, "run", hello)
	piped.Stdin = strings.NewReader("y\n")
	if out, _ := piped.Output(); piped.ProcessState.ExitCode() != 3 || len(out) > 0 {
		t.Errorf("with a y in a pipe: %v, and it printed %q", piped.ProcessState, out)
	}
	var task agent.Task
	if err := json.Unmarshal([]byte(run(s, 3, "run", "--json", hello).line()), &task); err != nil || len(task.Decisions) != 1 {
		t.Fatalf("%v: %+v", err, task)
	}
	run(s, 2, "decide", task.ID, "retry").shows("approve|reject")
	run(s, 3, "decide", task.Decisions[0].ID, "edit", planFile(t, strings.Replace(writeHello, "hello", "edited", 1))).shows("edited")
	run(s, 1, "approve", task.Decisions[0].ID).shows("no such open decision")
	holds(s, "a.txt", "")
	run(s, 0, "cancel", task.ID).lists("cancelled")
	run(s, 4, "watch", task.ID, "--json").lists(`{"seq":1,`, `"task.finished"`)

	dinner := filepath.Join(testenv.Root(), "examples/plans/dinner.yaml")
	run(s, 0, "run", "-y", dinner, "-i", "bill=50", "-i", "people=2").prints("Each of you pays 28.\n")
	run(s, 0, "show", "last", "share").lists(`"value":28`)
	run(s, 2, "run", "-y", dinner, "-i", "peple=2").shows("did you mean people?")
	run(s, 3, "run", dinner, "-i", "people=2").shows("inputs.bill: 186.4", "inputs.people: 2")
	run(s, 1, "run", "-y", planFile(t, `steps: [{id: r, tool: file_read, args: {path: no.txt}, on_error: fail}]`)).prints("").shows("no.txt")
	run(s, 2, "run", "mistyped.yaml").shows("no such file")
	run(s, 2, "run", "-y", hello, "--workspace", t.TempDir()).shows("--workspace cannot change it")
	if !harness.Clustered() { // only a server that was found through its data folder tells its settings
		run(s, 0, "run", "-y", hello, "--workspace", s.Workspace)
	}
	run(s, 0, "__complete", "show", "").lists(task.ID)
}

func TestATaskKeepsToTheFolderThatItWasMadeFor(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	s, other := harness.New(t), t.TempDir()
	run(s, 3, "run", planFile(t, writeHello))
	run(s, 2, "approve", "last", "--workspace", other).shows("with --workspace " + s.Workspace)
	run(s, 2, "serve", "--addr", "127.0.0.1:0", "--workspace", other).shows("is waiting")
	run(s, 0, "tasks", "--workspace", other).lists("waiting")

	moved := s.Workspace + "-moved"
	if err := os.Rename(s.Workspace, moved); err != nil {
		t.Fatal(err)
	}
	s.Workspace = moved
	s.Launch()
	run(s, 0, "approve", "last")
	s.Stop()
	run(s, 1, "undo", "-y", "last", "--workspace", other).shows("ran in another workspace")
	holds(s, "a.txt", "hello")
}

func TestCtrlCCancelsTheTaskOfRunButNotOfWatch(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	url, arrived, _ := slowSite(t)
	s := harness.New(t)
	p := atTerminal(s, "run", "-y", fetching(t, url), harness.Allow(url))
	await(t, arrived)
	atTerminal(s, "watch", "last").shows("Fetch it").types("\x03").exits(130)
	run(s, 0, "tasks").lists("running")
	p.types("\x03").exits(130)
	run(s, 0, "tasks").lists("cancelled")
}

func TestACommandsServerStaysForItsGuests(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	url, arrived, release := slowSite(t)
	s := harness.New(t)
	first := atTerminal(s, "run", planFile(t, writeHello), harness.Allow(url)).shows("> ")
	second := start(s, "run", "-y", fetching(t, url))
	await(t, arrived)
	first.types("y\n").shows("Waiting for the other commands")
	harness.Eventually(t, "the answer", func() bool { return first.line() == "Written" })
	close(release)
	second.exits(0).prints("at last\n")
	first.exits(0)
}

func TestRunOutlivesARestartOnAnotherPort(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	url, arrived, release := slowSite(t)
	s := harness.Start(t, harness.Allow(url))
	p := atTerminal(s, "run", "-y", "--json", fetching(t, url))
	await(t, arrived)
	p.shows("Fetch it")
	s.Kill()
	p.shows("The connection was lost")
	s.URL = ""
	s.Launch()
	close(release)
	p.exits(0).lists(`"answer":"at last"`, `"status":"`+string(machine.Succeeded))
}

func TestAModelCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\a\x1b[8m\u009b2J\u202e"
	step := object{"id": "w", "title": hostile, "tool": "file_write", "args": object{"path": "a.txt", "content": hostile + "\n  Changes   nothing"}}
	thinking, hold := modeltest.Hang(modeltest.Call("propose_plan", object{"summary": hostile, "steps": []object{step}}).Thinking(hostile + "pondering"))
	s := harness.Start(t, harness.Model(modeltest.New(t, thinking, modeltest.Text(hostile)))...)

	p := atTerminal(s, "run", hostile).shows("pondering")
	hold.Release()
	p.answers("y", "│ ").exits(0)
	for _, p := range []*program{p, run(s, 0, "show", "last"), run(s, 0, "tasks"), run(s, 0, "export", "last"), run(s, 0, "watch", "--json", "last")} {
		all := p.out.String() + p.screen.String()
		if strings.ContainsAny(all, "\a\u009b\u202e") || strings.Contains(all, "\x1b[8m") || strings.Contains(all, "\n  Changes   nothing") ||
			!strings.Contains(all, `\u001b]0;title`) {
			t.Errorf("%v printed %q", p.cmd.Args[1], all)
		}
	}
}
