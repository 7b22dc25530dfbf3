package web_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"errand/tools/connection/connectiontest"
)

func TestSearchServices(t *testing.T) {
	const hits = `[{"title": "A <b> tag", "url": "https://a.org", "content": "one\n two"}, {"url": "https://a.org"}, {"url": "magnet:x"}]`
	for kind, c := range map[string]struct{ url, request, reply string }{
		"searxng": {"/sx/search/", "GET /sx/search?format=json&q=a+%26+b Bearer key ", `{"results": ` + hits + `}`},
		"tavily":  {"", `POST /search Bearer key {"max_results":10,"query":"a \u0026 b"}`, `{"results": ` + hits + `}`},
		"brave": {"/", "GET /res/v1/web/search?q=a+%26+b key ",
			`{"web": {"results": [{"title": "A &lt;b&gt; tag", "url": "https://a.org", "description": "<strong>one</strong> two"}]}}`},
	} {
		w := newWorld(t)
		w.At("search.test", "10.0.0.1", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := fmt.Sprintf("%s %s %s %s", r.Method, r.URL, r.Header.Get("Authorization")+r.Header.Get("X-Subscription-Token"), body)
			if got != c.request {
				http.Error(w, got, http.StatusForbidden)
				return
			}
			fmt.Fprint(w, c.reply)
		})
		connectiontest.Add(t, w.vault, "s", kind, "http://search.test"+c.url, "key")
		out, err := w.run("web_search", args{"query": "a & b"})
		if got := fmt.Sprint(out["results"]); got != "[map[snippet:one two title:A <b> tag url:https://a.org]]" {
			t.Errorf("%s: %s, %v", kind, got, err)
		}
		if a, _ := w.assess("web_search", `{"query": "a"}`); a.Sends[0] != "search.test" || a.Private != "" || !a.Outside || !a.Links {
			t.Errorf("%s: %+v", kind, a)
		}
		result, _ := w.vault.Test(t.Context(), "admin", "s")
		if !strings.Contains(result.Error, "403") || strings.Contains(result.Error, "search.formats") != (kind == "searxng") {
			t.Errorf("%s: %+v", kind, result)
		}
	}
}

func TestSearchWithoutAServiceSaysWhatToConnect(t *testing.T) {
	if _, err := newWorld(t).run("web_search", args{"query": "a"}); err == nil || !strings.Contains(err.Error(), "searxng, brave or tavily") {
		t.Errorf("got %v", err)
	}
}
