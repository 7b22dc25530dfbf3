//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
)

func TestABackupOfABusyServerRestores(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer a-long-secret")
	}))
	defer echo.Close()
	slow, arrived, _ := slowSite(t)
	s := harness.Start(t, harness.Allow(slow))
	s.Call("POST /api/connections", object{"name": "api", "kind": "http", "url": echo.URL, "secret": "a-long-secret"}).Want(http.StatusCreated)
	s.Write("a.txt", "before")
	wrote := s.Run(writeHello).Is(machine.Succeeded)
	unfinished := s.Submit(object{"approve": true, "plan": s.Plan(`steps: [{id: f, tool: web_fetch, args: {url: "` + slow + `"}}]`)})
	await(t, arrived)

	archive := filepath.Join(t.TempDir(), "errand.tar.gz")
	busy := object{"approve": true, "plan": s.Plan(`steps: [{id: c, tool: calculator, args: {expression: "1"}}]`)}
	p := start(s, "backup", archive)
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-p.ended:
				return
			default:
				_, _ = s.Try("POST /api/tasks", busy) // only there to keep the database changing
			}
		}
	})
	p.exits(0)
	wg.Wait()
	run(s, 1, "restore", archive).shows("another Errand is using")
	run(s, 1, "compact").shows("another Errand is using")
	s.Kill()
	run(s, 1, "restore", archive).shows("already holds")
	if err := os.RemoveAll(s.Data); err != nil {
		t.Fatal(err)
	}

	whole, err := os.ReadFile(archive)
	if info, _ := os.Stat(archive); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the archive: %v, %v", info, err)
	}
	run(s, 1, "restore", planFile(t, string(whole[:len(whole)-4]))).shows("nothing was restored")
	run(s, 0, "restore", archive)
	run(s, 0, "migrate").lists("up to date")
	run(s, 0, "compact").lists("compacted")
	s.Launch()

	s.Task(unfinished.ID).Is(machine.Cancelled)
	run(s, 0, "undo", "-y", wrote.ID)
	holds(s, "a.txt", "before")
	call := `{steps: [{id: h, tool: http_request, args: {method: GET, url: "` + echo.URL + `", connection: api}}], result: "${{ h.text }}"}`
	run(s, 0, "run", "-y", planFile(t, call)).prints("true\n")
}

func TestABackupReplacesOnlyAPlainFile(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	s, pipe := harness.New(t), filepath.Join(t.TempDir(), "pipe")
	run(s, 0, "users")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	run(s, 2, "backup", pipe).shows("- for standard output")
}

func TestRootLeavesNothingInAnotherUsersDataFolder(t *testing.T) {
	onOneMachine(t)
	if t.Parallel(); os.Geteuid() != 0 {
		t.Skip("only root can enter another user's folder")
	}
	s := harness.New(t)
	run(s, 0, "users")
	if err := os.Chown(filepath.Join(s.Data, "secrets.key"), 4321, 4321); err != nil {
		t.Fatal(err)
	}
	run(s, 2, "backup", "errand.tar.gz").shows("sudo -u '#4321'")
	run(s, 2, "users").shows("sudo -u '#4321'")
}
