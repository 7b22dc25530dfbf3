package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// feature is timed at a size and at a tenth of it. prepare returns the plan to time.
type feature struct {
	name    string
	size    int
	prepare func(s *server, site string, n int) (steps string)
}

func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func put(s *server, name, content string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, "work", name)), 0o700))
	check(os.WriteFile(filepath.Join(s.dir, "work", name), []byte(content), 0o600))
}

func items(n int) string { return "[" + strings.TrimSuffix(repeat(n, "%d,"), ",") + "]" }

var features = []feature{
	{"`web_fetch` of a 10 MB page", 10_000_000, func(_ *server, site string, n int) string {
		return fmt.Sprintf(`{"id":"a","tool":"web_fetch","args":{"url":"%s/%d"}}`, site, n)
	}},
	{"Import and list 20,000 events", 20_000, func(s *server, _ string, n int) string {
		var events strings.Builder
		for i := range n {
			start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 97 * time.Minute)
			fmt.Fprintf(&events, "BEGIN:VEVENT\r\nUID:%d\r\nDTSTART;TZID=Europe/Brussels:%s\r\nDURATION:PT1H\r\nSUMMARY:Meeting %[1]d\r\nEND:VEVENT\r\n", i, start.Format("20060102T150405"))
		}
		put(s, "all.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\n"+events.String()+"END:VCALENDAR\r\n")
		return `{"id":"a","tool":"calendar_import","args":{"path":"all.ics"}},{"id":"b","tool":"calendar_list","args":{"from":"2030-01-01","to":"2030-02-01"}}`
	}},
	{"`for_each` of 1,000 sums", 1000, func(_ *server, _ string, n int) string {
		return `{"id":"a","tool":"calculator","for_each":` + items(n) + `,"args":{"expression":"${{ item }} * 2"}}`
	}},
	{"`for_each` of 1,000 fetches", 1000, func(_ *server, site string, n int) string {
		return `{"id":"a","tool":"web_fetch","for_each":` + items(n) + `,"args":{"url":"` + site + `/2000?${{ item }}"}}`
	}},
	{"`for_each` of 1,000 file writes", 1000, func(_ *server, _ string, n int) string {
		return `{"id":"a","tool":"file_write","for_each":` + items(n) + `,"within":["out/*"],"args":{"path":"out/${{ item }}.txt","content":"Note ${{ item }}"}}`
	}},
	{"List and search 10,000 files", 10_000, func(s *server, _ string, n int) string {
		for i := range n {
			put(s, fmt.Sprintf("notes/%d/%d.md", i%50, i), repeat(40, "Line %d of a note.\n")+strconv.Itoa(i))
		}
		return `{"id":"a","tool":"file_list","args":{"path":"notes/1"}},{"id":"b","tool":"file_search","args":{"pattern":"^999$"}}`
	}},
	{"A command that prints 1,000,000 lines", 1_000_000, func(_ *server, _ string, n int) string {
		return fmt.Sprintf(`{"id":"a","tool":"shell","args":{"command":"seq %d","read_only":true}}`, n)
	}},
}

// runPlanFile runs a plan as `errand run` does it.
func runPlanFile(s *server, plan string) {
	file := filepath.Join(s.dir, "plan.json")
	check(os.WriteFile(file, []byte(plan), 0o600))
	cmd := exec.Command(*binary, "run", "--yes", file)
	cmd.Env = append(os.Environ(), "ERRAND_URL=http://"+s.addr, "ERRAND_TOKEN="+token)
	if out, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("errand run: %w: %.1000s", err, out[max(0, len(out)-1000):]))
	}
}

func timed(work func()) float64 {
	began := time.Now()
	work()
	return ms(time.Since(began))
}

func linear(small, large float64) bound { return under(large/small, 12, "× of a tenth") }

func inputs() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const part = `<h2>Part %[1]d</h2><p>Some words, and <a href="/%[1]d">a link</a> in a sentence that goes on for a while, as prose does.</p>`
		fmt.Fprint(w, "<html><title>A page</title>", repeat(must(strconv.Atoi(r.URL.Path[1:]))/len(part), part))
	}))
	defer site.Close()
	byAPI := func(s *server, plan string) {
		c := s.dial()
		defer c.Close()
		expect(finish(c.stream("POST /api/tasks", `{"approve":true,"plan":`+plan+`}`)), `"status":"succeeded"`)
	}
	for _, f := range features {
		try := func(n int, run func(*server, string)) float64 {
			s := launch(newFolder(), "--allow-hosts", strings.TrimPrefix(site.URL, "http://"))
			defer s.stop()
			plan := `{"steps":[` + f.prepare(s, site.URL, n) + `]}`
			return timed(func() { run(s, plan) })
		}
		small, large := try(f.size/10, byAPI), try(f.size, byAPI)
		report(f.name, bound{}, linear(small, large), "%.0f ms by API, %.1f× a tenth; %.0f ms by `errand run`", large, large/small, try(f.size, runPlanFile))
	}
	conversation()
}

func conversation() {
	flags, stopModel := talker(nil, 0)
	defer stopModel()
	s := launch(newFolder(), flags...)
	defer s.stop()
	c := s.dial()
	defer c.Close()
	first := c.submit(`{"goal":"Hi"}`)
	var turns []float64
	for range 200 {
		body := `{"conversation":"` + first.ID + `","goal":"` + repeat(10, "Tell me about thing %d. ") + `"}`
		turns = append(turns, timed(func() { expect(finish(c.stream("POST /api/tasks", body)), "how can I help?") }))
	}
	small, large := median(turns[15:25]), median(turns[190:])
	opened := timed(func() { c.call("GET /api/tasks?limit=200&conversation="+first.ID, "") })
	report("The 200th message of a conversation, with an instant model", bound{}, linear(small, large), "%.0f ms, %.1f× the 20th; %.0f ms to list all", large, large/small, opened)
}
