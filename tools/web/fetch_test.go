package web_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/testenv"
	"errand/tools"
	"errand/tools/web/page"
)

func TestRealPages(t *testing.T) {
	dir := testenv.Data(t, "pages")
	var pages []struct {
		File, Title string
		HTMLTitle   string `json:"html_title"`
		Phrases     []string
	}
	raw, _ := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err := json.Unmarshal(raw, &pages); err != nil || len(pages) == 0 {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.Public("a.test", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		http.ServeFile(w, r, filepath.Join(dir, r.URL.Path))
	})
	for _, p := range pages {
		out, err := w.run("web_fetch", args{"url": "http://a.test/" + p.File})
		if err != nil {
			t.Fatal(err)
		}
		if out["title"] != p.Title && out["title"] != p.HTMLTitle {
			t.Errorf("%s has the title %q", p.File, out["title"])
		}
		text := page.Line(out["text"].(string))
		for _, phrase := range p.Phrases {
			if !strings.Contains(text, phrase) {
				t.Errorf("%s lacks %q", p.File, phrase)
			}
		}
	}
}

func TestFetch(t *testing.T) {
	w := newWorld(t)
	w.call.MaxValue = 1000
	w.host.Deny = func(n tools.Need) bool { return n == tools.Need{Action: "web_fetch", Resource: "denied.test"} }
	w.Public("a.test", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/cookie":
			if len(r.Cookies()) == 0 {
				http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
				http.Redirect(w, r, "/cookie?again", http.StatusFound)
			}
		case "/away":
			http.Redirect(w, r, "http://denied.test", http.StatusFound)
		case "/json":
			fmt.Fprintf(w, `{"q": %q}`, r.FormValue("q"))
		case "/zipped":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, strings.Repeat("a", 100_000))
			z.Close()
		case "/pdf":
			fmt.Fprint(w, "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n"+
				"3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n"+
				"4 0 obj <</Length 34>> stream\nBT /F 12 Tf 72 700 Td (Menu) Tj ET\nendstream endobj\ntrailer <</Root 1 0 R>>\n")
		case "/cut":
			w.Header().Set("Content-Length", "100")
		default:
			http.NotFound(w, r)
		}
	})
	for path, want := range map[string]string{
		"/cookie": "url:http://a.test/cookie?again", "/away": "web_fetch on denied.test is denied", "/json?q=é b": "json:map[q:é b]",
		"/zipped": "over the size limit of 1000", "/cut": "broke off", "/pdf": "text:Menu", "/gone": "a.test replied 404 Not Found",
	} {
		if out, err := w.run("web_fetch", args{"url": "http://a.test" + path}); !strings.Contains(fmt.Sprint(out, err), want) {
			t.Errorf("%s: %v, %v", path, out, err)
		}
	}
}
