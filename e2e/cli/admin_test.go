//go:build unix

package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

func TestUsersTokensAndRules(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	run(s, 0, "users", "add", "ann")
	run(s, 0, "users").lists("ann", "member")
	token := run(s, 0, "tokens", "add", "agent", "--user", "ann", "--expires", "1h").line()
	rule := strings.Fields(run(s, 0, "rules", "add", "deny", "user:ann", "file_write", "a.txt").line())[0]
	run(s, 1, "rules", "check", "--user", "ann", "file_write", "a.txt").lists("deny", rule)
	run(s, 0, "rules", "check", "--user", "ann", "file_write", "b.txt").lists("allow")

	elsewhere := harness.New(t)
	elsewhere.Env = []string{"ERRAND_URL=" + s.URL + "/"}
	run(elsewhere, 2, "tasks").shows("set ERRAND_TOKEN")
	elsewhere.Env = append(elsewhere.Env, "ERRAND_TOKEN="+token)
	run(elsewhere, 0, "tokens", "list").lists("agent")
	run(elsewhere, 0, "check", planFile(t, writeHello)).lists("will be denied")
	run(elsewhere, 1, "run", "-y", planFile(t, writeHello)).shows("can_approve")
	run(elsewhere, 1, "users").shows("admin")
	run(s, 0, "tokens", "remove", "agent", "--user", "ann")
	run(elsewhere, 5, "tasks").shows("revoked")

	run(s, 0, "rules", "remove", rule)
	run(s, 0, "users", "role", "ann", "viewer").lists("viewer")
	run(s, 0, "users", "remove", "ann")
	s.Call("GET /api/users/ann", nil).Want(http.StatusNotFound)

	if harness.Clustered() {
		return // the rest goes through the data folder
	}
	// The admin has lost every token and password that they knew.
	s.Call("DELETE /api/users/admin/tokens/ERRAND_TOKEN", nil).Want(http.StatusNoContent)
	_, code, _ := strings.Cut(run(s, 0, "users", "link").line(), "#signin=")
	s.With("").Call("POST /signin", object{"code": code}).Want(http.StatusNoContent)

	if info, err := os.Stat(filepath.Join(s.Data, "server.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the notice: %v, %v", info, err)
	}
	s.Kill()
	run(elsewhere, 5, "tasks").shows("cannot reach the server")
	run(s, 0, "users").lists("admin") // the notice that the crash left is not believed
}

func TestMistakesGetASuggestion(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	s := harness.New(t)
	for args, want := range map[string]string{
		"docter": "did you mean doctor?", "users lnk": "did you mean link?", "tidy my files": "use errand run", "undo": "usage: errand undo TASK",
		"--modl x": "did you mean --model?", "serve -model x": "did you mean --model?", "run --yse x": "did you mean --yes?",
		"completion bsh": "did you mean bash?", "tasks --sandbox landlok": `"landlock"`, "tasks --timezone Mars": "IANA", "tasks --model x": "PROVIDER/NAME",
		"--model-key x": "set ERRAND_MODEL_KEY", "--config " + planFile(t, "address: x"): "line 1: address is not a setting; did you mean addr?",
	} {
		run(s, 2, strings.Fields(args)...).shows(want)
	}
	run(s, 0, "version").lists("errand ")
	run(s, 0, "completion", "zsh").lists("#compdef errand")
}

func TestCheckAndDoctor(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.Model(modeltest.New(t, modeltest.Text("OK"), modeltest.Error(http.StatusUnauthorized, "bad key")))...)
	examples, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples/plans/*.yaml"))
	run(s, 0, append([]string{"check"}, examples...)...).lists("compare.yaml: valid")
	broken := planFile(t, "steps:\n- id: a\n  tool: file_raed\n- id: b\n  tool: calculator\n  args:\n    expression: ${{ c.value }}\n  retrys: 1\n")
	run(s, 2, "check", "--json", broken).shows("plan.yaml:3: step a", "did you mean file_read?", "plan.yaml:7: step b", "plan.yaml:8: step b, retrys").lists(`"line":7`)
	run(s, 0, "tasks", "--json").prints("[]\n")

	run(s, 0, "doctor").lists("ok    model", "ok    database", "ok    sandbox", "browser")
	run(s, 1, "doctor").lists("FAIL  model", "bad key")
	if harness.Clustered() {
		return // there, a command runs no server of its own
	}
	mcp := planFile(t, `{"mcpServers": {"notes": {"command": "/no/such/program"}}}`)
	run(harness.New(t), 1, "doctor", "--mcp-config", mcp).lists("none is running", "FAIL  mcp notes")
}
