// Command research serves three made-up sources for research.yaml: one sound, one flaky and one that never answers.
package main

import (
	"fmt"
	"html"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

func library() http.Handler {
	page := func(w http.ResponseWriter, r *http.Request, inhabitants int) {
		fmt.Fprintf(w, "<!doctype html><p>%s has %d inhabitants.", html.EscapeString(r.FormValue("city")), inhabitants)
	}
	var visits atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("/census", func(w http.ResponseWriter, r *http.Request) { page(w, r, 270_000) })
	mux.HandleFunc("/almanac", func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1)%2 == 1 {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		page(w, r, 264_000)
	})
	mux.HandleFunc("/archive", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return mux
}

func main() {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("In another terminal:\n  errand run --allow-hosts %s examples/research/research.yaml -i library=http://%[1]s\n", l.Addr())
	log.Fatal((&http.Server{Handler: library(), ReadHeaderTimeout: time.Minute}).Serve(l))
}
