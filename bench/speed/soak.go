package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// mixedLoad lists things that users do. Each gets a connection of its own, which is closed wherever it stands.
func mixedLoad(s *server, site string) []func(*conn) {
	fetch := `{"approve":true,"plan":{"steps":[{"id":"p","tool":"web_fetch","for_each":["a","b","c"],"args":{"url":"` + site + `/${{ item }}"}},
		{"id":"w","tool":"file_write","args":{"path":"page%d.md","content":"${{ p[0].text }}"},"on_error":"skip"}]}}`
	cancelled := func(body, after string) func(*conn) {
		return func(c *conn) {
			t, watcher := c.submit(body), s.dial()
			defer watcher.Close()
			until(watcher.follow(t), after)
			expect(c.call("POST /api/tasks/"+t.ID+"/cancel", ""), `"status":"cancelled"`)
		}
	}
	return []func(*conn){
		func(c *conn) { runChain(c, rand.IntN(1e6), 10) },
		func(c *conn) {
			until(c.stream("POST /api/tasks", `{"approve":true,"plan":`+chainPlan(0, 50)+`}`), "step.finished")
		},
		func(c *conn) { expect(finish(c.stream("POST /api/tasks", `{"goal":"Hi"}`)), "how can I help?") },
		func(c *conn) {
			expect(finish(c.stream("POST /api/tasks", fmt.Sprintf(fetch, rand.IntN(20)))), `"succeeded"`)
		},
		func(c *conn) { c.stream("GET /api/events", "") },
		func(c *conn) { c.call("GET /api/tasks?q=hi", "") },
		func(c *conn) {
			t := c.submit(`{"plan":` + chainPlan(0, 3) + `}`)
			c.approve(t)
			finish(c.follow(t))
			c.call("DELETE /api/tasks/"+t.ID, "")
		},
		cancelled(sleeper, "step.output"),
		cancelled(`{"plan":`+chainPlan(0, 3)+`}`, "decision.opened"),
	}
}

var goroutines = regexp.MustCompile(`(?m)^errand_goroutines (\d+)`)

func soak(length time.Duration) {
	flags, stopModel := talker(nil, 25*time.Millisecond)
	defer stopModel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><title>A page</title>", strings.Repeat(fmt.Sprintf("<p>Paragraph %d, with some words in it.</p>", rand.IntN(100)), 200))
	}))
	defer site.Close()
	s := launch(newFolder(), append(flags, "--allow-hosts", strings.TrimPrefix(site.URL, "http://"))...)
	defer s.stop()
	var done atomic.Int64
	var wg sync.WaitGroup
	load, end := mixedLoad(s, site.URL), time.Now().Add(length)
	for range 8 {
		wg.Go(func() {
			for ; time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
				c := s.dial()
				load[rand.IntN(len(load))](c)
				c.Close()
				done.Add(1)
			}
		})
	}
	c := s.dial()
	defer c.Close()
	gauges := []struct {
		name    string
		read    func() float64
		samples []float64
	}{
		{name: "Resident MB", read: func() float64 { return s.memory("VmRSS") }},
		{name: "Goroutines", read: func() float64 {
			return must(strconv.ParseFloat(string(goroutines.FindSubmatch(c.call("GET /metrics", ""))[1]), 64))
		}},
		{name: "File handles", read: func() float64 { return float64(len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.cmd.Process.Pid))))) }},
		{name: "WAL MB", read: func() float64 { return float64(must(os.Stat(s.dir+"/data/errand.db-wal")).Size()) / 1e6 }},
	}
	for ; time.Now().Before(end); time.Sleep(length / 400) {
		for i := range gauges {
			gauges[i].samples = append(gauges[i].samples, gauges[i].read())
		}
	}
	wg.Wait()
	for _, g := range gauges {
		// The first quarter fills the caches.
		quarter := len(g.samples) / 4
		early, late := percentile(g.samples[quarter:2*quarter], 0.9), percentile(g.samples[3*quarter:], 0.9)
		report(fmt.Sprintf("%s over %s and %d requests", g.name, length, done.Load()), bound{"flat, within 25%", late <= 1.25*early+1}, bound{},
			"p90 %.1f in the second quarter and %.1f in the last; at most %.1f", early, late, slices.Max(g.samples))
	}
}
