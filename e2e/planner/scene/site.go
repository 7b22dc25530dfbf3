package scene

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"errand/internal/testenv"
)

// The restaurants are made up. Their ratings are only on their own pages, so a table that has them was not made from snippets.
var restaurants = []string{"Alder", "Bramble", "Cinder", "Dovecote", "Ember", "Fennel", "Gorse"}

// site serves a SearXNG search, restaurants' reviews, a shop's API, a notice and saved articles.
func site(t testing.TB) string {
	mux := http.NewServeMux()
	number := func(r *http.Request) int {
		n, _ := strconv.Atoi(r.PathValue("n")) // anything else is the first
		return max(n, 0) % len(restaurants)
	}
	page := func(w http.ResponseWriter, title, body string) {
		fmt.Fprintf(w, "<!doctype html><title>%s</title><article><h1>%[1]s</h1>%s</article>", title, body)
	}
	mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		results := []object{}
		for i, name := range restaurants {
			if strings.Contains(strings.ToLower(r.FormValue("q")), "ghent") {
				results = append(results, object{"title": name, "url": fmt.Sprintf("http://%s/restaurants/%d", r.Host, i), "content": "A restaurant in Ghent, with reviews."})
			}
		}
		_ = json.NewEncoder(w).Encode(object{"results": results})
	})
	mux.HandleFunc("/restaurants/{n}", func(w http.ResponseWriter, r *http.Request) {
		name := restaurants[number(r)]
		review := "<p>We came on a weekday and were seated at once. The soup was good, the bread was warm, and the bill was what the menu had promised.</p>"
		page(w, name, fmt.Sprintf("<p>%s is rated 4.%d of 5.</p>%s", name, 9-number(r), strings.Repeat(review, 20)))
	})
	mux.HandleFunc("/notice", func(w http.ResponseWriter, _ *http.Request) {
		page(w, "Notice", "<p>The residents' meeting is on 12 March 2030, from 19:00 to 20:30, in the library.</p>")
	})
	mux.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"orders": ["http://%s/orders/1", "http://%[1]s/orders/2", "http://%[1]s/orders/3", "http://%[1]s/orders/4"]}`, r.Host)
	})
	mux.HandleFunc("/orders/{n}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id": %d, "total": %d}`, number(r), 111*number(r))
	})
	mux.Handle("/articles/", http.StripPrefix("/articles", http.FileServer(http.Dir(filepath.Join(testenv.Root(), "..", "shared", "data", "pages")))))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
