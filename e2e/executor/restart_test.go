package executor_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"errand/e2e/harness"
)

// holdPipe makes a named pipe in the workspace. The channel closes when every process that opened it has ended.
func holdPipe(t *testing.T, s *harness.Server) <-chan struct{} {
	path, closed := filepath.Join(s.Workspace, "pipe"), make(chan struct{})
	must(0, syscall.Mkfifo(path, 0o666))
	go func() {
		defer close(closed)
		pipe := must(os.Open(path))
		defer pipe.Close()
		must(io.Copy(io.Discard, pipe))
	}()
	return closed
}

// terminate sends SIGTERM, and returns once the server takes no more work. The channel closes when the server has ended.
func terminate(t *testing.T, s *harness.Server) <-chan int {
	exit := make(chan int, 1)
	go func() { exit <- s.Stop() }()
	harness.Eventually(t, "the server to refuse requests", func() bool {
		_, err := s.Try("GET /healthz", nil)
		return err != nil
	})
	return exit
}

func TestSIGTERMLetsCallsFinish(t *testing.T) {
	s, web := start(t)
	task := begin(s.Client, web.in(`
steps:
  - {id: a, tool: http_request, args: {method: POST, url: SITE/hold/a}}
  - {id: b, tool: http_request, args: {method: POST, url: SITE/b, body: "${{ a.json.path }}"}}`))
	call := web.next()
	exit := terminate(t, s)
	call.reply(http.StatusOK)
	same(t, "the exit code", await(t, "the server to end", exit), 0)
	web.saw("POST /hold/a")
	s.Launch()
	task.Wait().Is("succeeded")
	web.saw("POST /hold/a", "POST /b /hold/a")
}

func TestSIGTERMLeavesSlowCallsToResume(t *testing.T) {
	s, web := start(t, "--grace=50ms")
	write := begin(s.Client, web.in(onePost))
	web.next()
	read := begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}, retries: 0}]`))
	web.next()
	same(t, "the exit code", s.Stop(), 0)
	s.Launch()
	web.next().reply(http.StatusOK)
	read.Wait().Is("succeeded")
	write.Wait().Decision("unknown")
	web.saw("POST /hold/pay x", "GET /hold/a", "GET /hold/a")
}

func TestFinishedStepsNeverRunAgain(t *testing.T) {
	s, web := start(t, "--max-running=1")
	task := begin(s.Client, web.in(`
steps:
  - {id: paid, tool: http_request, args: {method: POST, url: SITE/pay}}
  - {id: each, tool: web_fetch, for_each: [quick, hold/slow], args: {url: "SITE/${{ item }}"}}
  - {id: last, tool: http_request, args: {method: POST, url: SITE/last, body: "${{ paid.json.path }} ${{ each.map(e, e.json.path) }}"}}`))
	queued := begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/queued}}]`)).Is("queued")
	web.next()
	task.Follow().Until("item.finished")
	s.Kill()
	web.forget()
	s.Launch()
	web.next().reply(http.StatusOK) // no request to the server was needed to resume it
	task.Wait().Is("succeeded")
	queued.Wait().Is("succeeded")
	web.saw("GET /hold/slow", `POST /last /pay ["/quick","/hold/slow"]`, "GET /queued")
}

func TestFiveRestartsFailATask(t *testing.T) {
	s, web := start(t)
	task := begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}]`))
	for range 5 {
		web.next()
		s.Restart()
	}
	says(t, task.Wait().Is("failed").Error, "restarted 5 times")
	same(t, "attempts", task.Step("a").Attempts, 5)
}

func TestACommandDiesWithTheServer(t *testing.T) {
	s, _ := start(t)
	held := holdPipe(t, s)
	task := begin(s.Client, `steps: [{id: a, tool: shell, args: {command: "exec 3>pipe; echo up; sleep 600"}}]`)
	task.Follow().Until("step.output")
	s.Restart()
	await(t, "the command to end", held)
	task.Wait().Decision("unknown")
}

func TestASecondServerIsRefused(t *testing.T) {
	onSQLite(t)
	s, web := start(t)
	task := begin(s.Client, web.in(onePost))
	call := web.next()
	out, err := s.Command("serve", "--addr", "127.0.0.1:0").CombinedOutput()
	if err == nil {
		t.Error("it exited with 0")
	}
	says(t, string(out), "another Errand", s.Data)
	call.reply(http.StatusOK)
	task.Wait().Is("succeeded")
}
