package executor_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

func TestRetriesBackOffAndRunOut(t *testing.T) {
	s, web := start(t)
	task := s.Run(web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/status/503}, retries: 2, on_error: fail}]`)).Is("failed")
	says(t, task.Error, "503", "tried 3 times")
	web.saw("GET /status/503", "GET /status/503", "GET /status/503")
	stream := task.Follow()
	for _, most := range []int64{500, 1000} {
		retry := stream.Until("step.retrying")
		waited := stream.Until("step.started").Time.Sub(retry.Time).Milliseconds()
		if delay := *retry.DelayMS; delay < most/2 || delay > most || waited < delay {
			t.Errorf("a delay of %d ms and a wait of %d, want %d to %d", delay, waited, most/2, most)
		}
	}
}

func TestRetryAfterSurvivesARestart(t *testing.T) {
	s, web := start(t)
	task := begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}]`))
	first := web.next()
	first.reply(http.StatusTooManyRequests, "Retry-After", "2")
	same(t, "the delay", *task.Follow().Until("step.retrying").DelayMS, 2000)
	s.Restart()
	second := web.next()
	if waited := second.at.Sub(first.at); waited < 2*time.Second {
		t.Errorf("it came back after %s", waited)
	}
	second.reply(http.StatusOK)
	same(t, "attempts", task.Wait().Is("succeeded").Step("a").Attempts, 2)
}

func TestOnError(t *testing.T) {
	model := modeltest.New(t)
	s, web := start(t, harness.Model(model)...)
	run := func(mode string) *harness.Task {
		return s.Run(web.in(`
steps:
  - {id: a, tool: web_fetch, args: {url: SITE/status/404}, on_error: ` + mode + `}
  - {id: b, tool: calculator, args: {expression: "${{ a.status }}"}}
  - {id: c, tool: file_write, args: {path: c.md, content: c}}`))
	}
	steps(t, run("skip").Is("succeeded"), "a=skipped b=skipped c=succeeded")
	steps(t, run("fail").Is("failed"), "a=failed b=skipped c=skipped")

	task := run("ask")
	steps(t, task, "a=waiting b=pending c=pending")
	says(t, task.Decision("failure").Error, "404")
	same(t, "attempts", task.Decide("failure", "retry").Wait().Step("a").Attempts, 2)
	steps(t, task.Decide("failure", "skip").Wait().Is("succeeded"), "a=skipped b=skipped c=succeeded")
	steps(t, run("ask").Decide("failure", "fail").Wait().Is("failed"), "a=failed b=skipped c=skipped")
	same(t, "model calls so far", len(model.Requests()), 0)

	for _, replan := range []func() *harness.Task{
		func() *harness.Task { return run("replan") },
		func() *harness.Task { return run("ask").Decide("failure", "replan").Wait() },
	} {
		model.Queue(modeltest.Call("propose_plan", s.Plan(`steps: [{id: d, tool: file_write, args: {path: d.md, content: d}}]`)), modeltest.Text("Saved."))
		task = replan().Approve().Is("succeeded")
		steps(t, task, "a=failed d=succeeded")
		same(t, "a was replaced", task.Step("a").Replaced, true)
	}
	says(t, model.Requests()[0].Text(), "404")

	model.Queue(modeltest.Text("All went well."))
	says(t, run("replan").Is("failed").Error, "404")
}

// A revision with no new step makes up for nothing.
func TestAnEmptyRevisionHidesNoFailure(t *testing.T) {
	const done = `{id: a, tool: calculator, args: {expression: "1"}}`
	model := modeltest.New(t)
	s, web := start(t, harness.Model(model)...)
	model.Queue(modeltest.Call("propose_plan", s.Plan("steps: ["+done+"]")), modeltest.Text("All went well."))
	s.Run(web.in("steps: [" + done + `, {id: b, tool: http_request, args: {method: POST, url: SITE/status/400}, on_error: replan}]`)).Is("failed")
}

const onePost = `steps: [{id: send, tool: http_request, args: {method: POST, url: SITE/hold/pay, body: x}, on_error: skip}]`

func TestAPostThatMayHaveHappenedWaitsForAPerson(t *testing.T) {
	s, web := start(t)
	s.Run(web.in(`steps: [{id: warm, tool: web_fetch, args: {url: SITE/warm}}]`)) // Go replays some requests on a connection that it has used before
	task := begin(s.Client, web.in(strings.Replace(onePost, "body: x", "body: x, headers: {Idempotency-Key: k}", 1)))
	for _, lose := range []func(*request){
		(*request).drop,
		func(r *request) { r.reply(http.StatusServiceUnavailable, "Retry-After", "0") },
		func(*request) { s.Restart() },
	} {
		lose(web.next())
		says(t, string(task.Wait().Decision("unknown").Args), "/hold/pay")
		task.Decide("unknown", "retry")
	}
	web.next().drop()
	task.Wait().Decide("unknown", "fail").Wait().Is("failed")
	same(t, "may_have_happened", task.Step("send").MayHaveHappened, true)
	web.saw("GET /warm", "POST /hold/pay x", "POST /hold/pay x", "POST /hold/pay x", "POST /hold/pay x")
}

func TestDoneLeavesNoOutput(t *testing.T) {
	s, web := start(t)
	task := s.Run(web.in(`
steps:
  - {id: send, tool: http_request, args: {method: POST, url: SITE/hold/pay}, timeout: 50ms}
  - {id: covered, tool: calculator, args: {expression: "${{ default(send.status, 0) }}"}}
  - {id: needs, tool: calculator, args: {expression: "${{ send.status }}"}}`))
	harness.Eventually(t, "a call that began", func() bool { // on a busy machine the time may be up before it connects
		if task.Decisions[0].Kind == "failure" {
			task.Decide("failure", "retry").Wait()
		}
		return task.Decisions[0].Kind == "unknown"
	})
	says(t, task.Decision("unknown").Error, "timed out after 50ms")
	says(t, task.Decide("unknown", "done").Wait().Decision("failure").Error, "marked it as done", "default(")
	steps(t, task.Decide("failure", "skip").Wait().Is("succeeded"), "send=succeeded covered=succeeded needs=skipped")
}

func TestAPostIsRepeatedOnlyWhenThatIsSafe(t *testing.T) {
	t.Parallel()
	web, closed := newSite(t), httptest.NewServer(nil)
	s := harness.Start(t, harness.Allow(web.URL, closed.URL))
	closed.Close()
	refused := s.Run(`steps: [{id: a, tool: http_request, args: {method: POST, url: "` + closed.URL + `"}, retries: 1}]`)
	says(t, refused.Decision("failure").Error, "refused", "tried 2 times")

	task := begin(s.Client, web.in(strings.Replace(onePost, "on_error: skip", "repeatable: true", 1)))
	web.next().reply(http.StatusBadGateway)
	web.next().reply(http.StatusOK)
	task.Wait().Is("succeeded")

	task = begin(s.Client, web.in(strings.Replace(onePost, ", on_error: skip", "", 1)))
	web.next().reply(http.StatusTooManyRequests, "Retry-After", "1")
	web.next().reply(http.StatusTooManyRequests)
	says(t, task.Wait().Decision("failure").Error, "429")
	same(t, "the wait that was asked for", *task.Follow().Until("step.retrying").DelayMS, 1000)
}

func TestARevisionRepeatsNoPostUnasked(t *testing.T) {
	model := modeltest.New(t)
	s, web := start(t, harness.Model(model)...)
	post := func(id string) modeltest.Reply {
		return modeltest.Call("propose_plan", s.Plan(web.in(`steps: [{id: `+id+`, tool: http_request, args: {method: POST, url: SITE/pay}}]`)))
	}
	model.Queue(post("first"), post("second"))
	task := s.Submit(object{"goal": "Pay", "approve": true}).Wait()
	says(t, task.Decision("plan").Writes[0].Text, "already made this very call")
	task.Decide("plan", "reject").Is("cancelled")
	web.saw("POST /pay")
}
