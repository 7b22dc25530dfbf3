// Package alfworld tests the example on the real engine, which takes minutes to install and so is not in CI:
//
//	ERRAND_TEST_ALFWORLD=/path/to/venv/bin/python go test ./examples/alfworld -v
package alfworld

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

var games = flag.Int("games", 6, "how many games the scripted model plays")

func run(t *testing.T, m *modeltest.Server, out string, n int) (string, error) {
	python := os.Getenv("ERRAND_TEST_ALFWORLD")
	if python == "" {
		t.Skip("set ERRAND_TEST_ALFWORLD to a Python that has requirements.txt")
	}
	args := []string{"play.py", "--games", testenv.Data(t, "alfworld/valid_unseen.tar.gz"), "--out", out, "-n", fmt.Sprint(n), "--errand", harness.Binary(t), "--"}
	output, err := exec.CommandContext(t.Context(), python, append(args, harness.Model(m, "--model-context", "128000")...)...).CombinedOutput()
	t.Logf("%s", output)
	return strings.Join(strings.Fields(string(output)), " "), err
}

func TestAScriptedModelWinsAndTheRunResumes(t *testing.T) {
	m, out := modeltest.Func(t, play), t.TempDir()
	if report, err := run(t, m, out, 1); err != nil || !strings.Contains(report, "all won 1 of 1") {
		t.Fatalf("the first game was not won: %v", err)
	}
	file := filepath.Join(out, "trajectories.jsonl")
	first, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, append(first, `{"game": "cut sho`...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if report, err := run(t, m, out, *games); err != nil || !strings.Contains(report, fmt.Sprintf("all won %d of %[1]d", *games)) {
		t.Errorf("not every game was won: %v", err)
	}
	if all, err := os.ReadFile(file); err != nil || !strings.HasPrefix(string(all), string(first)) || strings.Count(string(all), "\n") != *games {
		t.Errorf("there is not one line for each game: %v", err)
	}
}

func TestTheEnvironmentJudgesAndAModelThatIsDownLosesNothing(t *testing.T) {
	out := t.TempDir()
	m := modeltest.New(t, modeltest.Error(http.StatusUnauthorized, "wrong key"), modeltest.Call(machine.TaskCompleted, `{"success": true, "summary": "Easy"}`))
	if report, err := run(t, m, out, 1); err == nil || !strings.Contains(report, "wrong key") || !strings.Contains(report, "all won 0 of 0") {
		t.Errorf("a game without a model was counted: %v", err)
	}
	if report, err := run(t, m, out, 1); err != nil || !strings.Contains(report, "all won 0 of 1 lost, but claimed success") {
		t.Errorf("a false claim was not reported: %v", err)
	}
}
