package executor_test

import (
	"fmt"
	"net/http"
	"testing"

	"errand/e2e/harness"
)

const twentyReads = `
steps: [{id: pages, tool: web_fetch, for_each: [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20], args: {url: "SITE/hold/${{ item }}"}}]
result: ${{ pages.map(p, p.item).join(',') }}`

// answerAll keeps the site as busy as it may be: it answers a request, the newest, only when width are open or no more will come.
func answerAll(web *site, total, width int) {
	var open []*request
	for arrived := 0; arrived < total || len(open) > 0; open = open[:len(open)-1] {
		for ; arrived < total && len(open) < width; arrived++ {
			open = append(open, web.next())
		}
		open[len(open)-1].reply(http.StatusOK)
	}
}

func TestReadsAreBoundedPerTask(t *testing.T) {
	s, web := start(t, "--max-per-host=100")
	task := begin(s.Client, web.in(twentyReads))
	answerAll(web, 20, 8)
	same(t, "the outputs' order", task.Wait().Answer, "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20")
	same(t, "calls at once", web.mostAtOnce(), 8)
}

func TestReadsAreBoundedPerHostAcrossTasks(t *testing.T) {
	t.Parallel()
	busy, other := newSite(t), newSite(t)
	s := harness.Start(t, harness.Allow(busy.URL, other.URL))
	tasks := []*harness.Task{begin(s.Client, busy.in(twentyReads)), begin(s.Client, busy.in(twentyReads))}
	s.Run(other.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/a}}]`)).Is("succeeded")
	answerAll(busy, 40, 6)
	for _, task := range tasks {
		task.Wait().Is("succeeded")
	}
	same(t, "calls at once", busy.mostAtOnce(), 6)
}

func TestWritesKeepTheirOrder(t *testing.T) {
	s, web := start(t)
	task := begin(s.Client, web.in(`
steps:
  - {id: a, tool: web_fetch, args: {url: SITE/hold/read}}
  - {id: b, tool: web_fetch, args: {url: SITE/hold/read}}
  - {id: each, tool: http_request, for_each: [1, 2], args: {method: POST, url: SITE/hold/write, body: "${{ item }}"}}
  - {id: last, tool: http_request, args: {method: DELETE, url: SITE/hold/write}}
  - {id: check, tool: web_fetch, args: {url: SITE/hold/check}}`))
	started := func(want string) { // the journal has each start before the site has the request
		t.Helper()
		got := ""
		for _, step := range s.Task(task.ID).Steps {
			got += fmt.Sprint(step.Attempts)
		}
		same(t, "the attempts of each step", got, want)
	}
	first, second := web.next(), web.next()
	first.reply(http.StatusOK)
	task.Follow().Until("step.finished")
	started("11000")
	second.reply(http.StatusOK)
	for _, want := range []string{"11100", "11100", "11110", "11111"} {
		r := web.next()
		started(want)
		r.reply(http.StatusOK)
	}
	task.Wait().Is("succeeded")
	web.saw("GET /hold/read", "GET /hold/read", "POST /hold/write 1", "POST /hold/write 2", "DELETE /hold/write", "GET /hold/check")
}
