package embedded_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard/guardtest"
	"errand/tools/web"
)

// TestWhatMayGoToAPublicSite needs a make-believe network: to the real program, every site that a test starts is private.
func TestWhatMayGoToAPublicSite(t *testing.T) {
	network := guardtest.New(t, "intranet.test:80")
	var visits atomic.Int32
	link := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "http://other.test/") }
	network.Public("news.test", link)
	network.At("intranet.test", "10.0.0.1", link)
	network.Public("other.test", func(w http.ResponseWriter, _ *http.Request) { visits.Add(1); fmt.Fprint(w, "Hello") })
	network.Public("short.test", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http:/"+r.URL.Path, http.StatusFound)
	})
	type entry struct {
		Text string `json:"text"`
	}
	diary := tools.Define(tools.Spec[struct{}, entry]{
		Info: tools.Info{Name: "diary", Effect: tools.Read},
		Assess: func(context.Context, *tools.Env, struct{}) (tools.Assessment, error) {
			return tools.Assessment{Private: tools.Files}, nil
		},
		Run: func(context.Context, *tools.Call, struct{}) (entry, error) { return entry{"secret"}, nil },
	})
	vault, _ := connectiontest.NewVault(t)
	a := start(t, append(web.Tools(network.Guard, vault), diary)...)

	const follow = `tool: web_fetch, args: {url: "${{ page.text }}"}`
	for _, c := range []struct{ name, page, then, stop string }{
		{"a link", "news.test", follow, ""},
		{"a link from a private host", "intranet.test", follow, "data from intranet.test would go to other.test"},
		{"a link outside within", "news.test", follow + `, within: [news.test]`, "did not name other.test"},
		{"a link with a secret", "news.test", `tool: web_fetch, args: {url: "${{ page.text }}?${{ d.text }}"}`, "files would go to other.test"},
		{"a post to a link", "news.test", `tool: http_request, args: {method: POST, url: "${{ page.text }}"}`, "did not name other.test"},
		{"a redirect", "news.test", `tool: web_fetch, args: {url: "http://short.test/other.test"}`, ""},
		{"a redirect with a secret", "news.test", `tool: web_fetch, args: {url: "http://short.test/other.test/${{ d.text }}"}`, "files would go to other.test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			steps := `steps: [{id: d, tool: diary}, {id: page, tool: web_fetch, args: {url: "http://` + c.page + `"}}, {id: next, ` + c.then + `}]`
			task := run(t, a, must(plan.Parse([]byte(steps), 1<<20)))
			stops, visited := "", visits.Swap(0) > 0
			for _, d := range task.Decisions {
				stops += fmt.Sprint(d.Stops)
			}
			if free := c.stop == ""; visited != free || (task.Status() == machine.Succeeded) != free || !strings.Contains(stops, c.stop) {
				t.Errorf("the task is %s with the stops %q, and the site was visited: %t", task.Status(), stops, visited)
			}
		})
	}
}
