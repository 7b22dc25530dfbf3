package executor_test

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/e2e/harness"
)

var slow = flag.Bool("slow", false, "also run the tests that take about a minute")

// peakMB is the most memory that the server has held.
func peakMB(s *harness.Server) (mb int) {
	_, rest, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process().Pid))), []byte("VmHWM:"))
	must(fmt.Sscan(string(rest), &mb))
	return mb >> 10
}

func TestAFloodOfOutputLeavesMemoryFlat(t *testing.T) {
	s, _ := start(t)
	before := peakMB(s)
	task := s.Run(`steps: [{id: a, tool: shell, args: {command: "yes | head -c 1073741824", read_only: true}, on_error: fail}]`).Is("failed")
	says(t, task.Error, "limit of 32 MB")
	t.Logf("peak memory went from %d MB to %d MB", before, peakMB(s))
	if grown := peakMB(s) - before; grown > 160 {
		t.Errorf("memory grew by %d MB", grown)
	}
}

func TestAnAliasBombLeavesMemoryFlat(t *testing.T) {
	s, _ := start(t)
	bomb := "steps: [{id: a, tool: calculator, args: {expression: '1'}}]\nresult:\n  l0: &l0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 10))
	}
	s.Write("bomb.yaml", bomb)
	s.Env = []string{"ERRAND_URL=" + s.URL}
	cmd := s.Command("run", filepath.Join(s.Workspace, "bomb.yaml"))
	out, _ := cmd.CombinedOutput() // it fails, and says why
	says(t, string(out), "aliases written out", "limit")
	// The kernel starts a child's figure at its parent's, so this bounds the peak rather than measures it.
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > 400 {
		t.Errorf("it took %d MB", peak)
	}
}

// subscribe opens a stream on a bare connection, which takes only what the test reads.
func subscribe(t *testing.T, s *harness.Server, path string) *http.Response {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))
	t.Cleanup(func() { conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(harness.Patience)))
	must(fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", path, conn.RemoteAddr(), s.Token))
	return must(http.ReadResponse(bufio.NewReader(conn), nil))
}

// flood journals more than the kernel will buffer for a reader, and returns the largest size that the write-ahead log had.
func flood(s *harness.Server, megabytes int) (wal int64) {
	plan := s.Plan(`steps: [{id: a, tool: calculator, args: {expression: "1"}}]`)
	for range megabytes * 40 {
		s.Submit(object{"inputs": object{"bulk": strings.Repeat("-", 26<<10)}, "plan": plan})
		wal = max(wal, must(os.Stat(filepath.Join(s.Data, "errand.db-wal"))).Size())
	}
	return wal
}

func TestAStalledReaderDelaysNobodyAndPinsNothing(t *testing.T) {
	onSQLite(t)
	s, _ := start(t)
	stalled := subscribe(t, s, "/api/events") //nolint:bodyclose // its connection is closed
	// With no checkpoint, the log would hold all 12 MB and the pages that each commit writes again.
	if wal := flood(s, 12); wal > 12<<20 {
		t.Errorf("the write-ahead log grew to %d MB", wal>>20)
	}
	last, created := note(s.Client, "last", ""), 0
	for lines := bufio.NewScanner(stalled.Body); !strings.Contains(lines.Text(), last.ID); {
		if !lines.Scan() {
			t.Fatal("the reader was dropped: ", lines.Err())
		} else if lines.Text() == "event: task.created" {
			created++
		}
	}
	same(t, "tasks seen once it reads again", created, 12*40+1)
}

func TestHeartbeatAndWriteDeadline(t *testing.T) {
	if !*slow {
		t.Skip("takes a minute; run it with -slow")
	}
	s, _ := start(t, "--max-streams=1")
	stream := subscribe(t, s, "/api/events") //nolint:bodyclose // its connection is closed
	for lines := bufio.NewReader(stream.Body); !strings.HasPrefix(must(lines.ReadString('\n')), ":"); {
	}
	flood(s, 12)
	path := "GET " + note(s.Client, "last", "").Path() + "/events"
	s.Call(path, nil).Want(http.StatusServiceUnavailable, "--max-streams")
	harness.Eventually(t, "the stalled reader to be dropped", func() bool { return s.Call(path, nil).Status == http.StatusOK })
}

func TestAFullDiskCorruptsNothing(t *testing.T) {
	onSQLite(t)
	t.Parallel()
	web := newSite(t)
	s := harness.New(t, harness.Allow(web.URL))
	must(0, os.Mkdir(s.Data, 0o700))
	if err := syscall.Mount("tmpfs", s.Data, "tmpfs", 0, "size=8m"); err != nil {
		t.Skip("this needs the right to mount a tmpfs: ", err)
	}
	t.Cleanup(func() { must(0, syscall.Unmount(s.Data, syscall.MNT_DETACH)) })
	s.Launch()
	earlier := note(s.Client, "earlier", "kept")
	waiting := s.Submit(object{"plan": postTo(s, web, "approved")}).Wait()
	running := begin(s.Client, web.in(`
steps: [{id: a, tool: http_request, args: {method: POST, url: SITE/hold/a}}, {id: b, tool: http_request, args: {method: POST, url: SITE/b}}]`))
	call := web.next()

	filler := filepath.Join(s.Data, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	s.Call("POST /api/tasks", object{"plan": postTo(s, web, "refused"), "approve": true}).Want(http.StatusInsufficientStorage, "disk is full")
	s.Call("POST /api/decisions/"+waiting.Decision("plan").ID, object{"choice": "approve"}).Want(http.StatusInsufficientStorage)
	call.reply(http.StatusOK)
	harness.Eventually(t, "the log to name the cause", func() bool { return strings.Contains(s.Log(), "waits until it can") })
	same(t, "an answer, read meanwhile", s.Task(earlier.ID).Answer, "kept")
	web.saw("POST /hold/a")

	must(0, os.Remove(filler))
	running.Wait().Is("succeeded")
	s.Restart()
	waiting.Wait().Approve().Is("succeeded")
	web.saw("POST /hold/a", "POST /b", "POST /approved")
	goals, _ := page(s.Client, "")
	same(t, "tasks", len(goals), 3)
}
