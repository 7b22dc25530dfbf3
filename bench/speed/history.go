package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// storedTasks is a server's folder with ended tasks. Their goals have words of every rarity.
type storedTasks struct {
	*server
	ids []string
	// agent is a token that made only the oldest tasks.
	agent string
}

func fill(n int) *storedTasks {
	s := &storedTasks{server: launch(newFolder()), ids: make([]string, n)}
	s.fillOldest()
	drive(s.server, n, 64, func(c *conn, i int) {
		goal := fmt.Sprintf("Compare invoice n%d with topic%d and list%d in half%d", i, i%20, i%97, i%2)
		created := until(c.stream("POST /api/tasks", `{"approve":true,"goal":"`+goal+`","plan":`+chainPlan(i, 1)+`}`), "task.finished")
		_, id, _ := strings.Cut(string(created), `"task":"`)
		s.ids[i], _, _ = strings.Cut(id, `"`)
		must(c.body.WriteTo(&strings.Builder{}))
	})
	c := s.dial()
	defer c.Close()
	c.call("GET /api/tasks?q=invoice", "") // brings the index up to date
	return s
}

// fillOldest makes the few tasks that each filter chooses, as far back as they can lie.
func (s *storedTasks) fillOldest() {
	c := s.dial()
	defer c.Close()
	var made struct{ Token string }
	check(json.Unmarshal(c.call("POST /api/users/admin/tokens", `{"name":"agent"}`), &made))
	c.call("POST /api/workspaces", `{"name":"attic","path":"`+newFolder()+`","members":["user:admin"]}`)
	s.agent, c.token = made.Token, made.Token
	for i := range 3 {
		t := c.submit(`{"goal":"Compare invoice","workspace":"attic","plan":` + chainPlan(i, 1) + `}`)
		c.call("POST /api/tasks/"+t.ID+"/cancel", "")
	}
}

func history() {
	sizes, random := []*storedTasks{fill(10_000), fill(100_000)}, rand.New(rand.NewPCG(1, 2))
	required := func(ratio float64) bound { return under(ratio, 2, "× of 10,000") }
	// compare times the two sizes in turn.
	compare := func(measure string, tries int, try func(*storedTasks) time.Duration) {
		var samples [2][]time.Duration
		for i := range 2 * tries {
			samples[i%2] = append(samples[i%2], try(sizes[i%2]))
		}
		small, large := ms(median(samples[0])), ms(median(samples[1]))
		report(measure+", with 100,000 tasks stored", required(large/small), bound{"flat, within 20%", large/small <= 1.2}, "%.2f ms, %.2f×", large, large/small)
	}
	ask := func(measure, want string, prepare func(*storedTasks, *conn) (path string)) {
		compare(measure, 300, func(s *storedTasks) time.Duration {
			c := s.dial()
			defer c.Close()
			route, began := "GET /api/tasks"+prepare(s, c), time.Now()
			expect(c.call(route, ""), want)
			return time.Since(began)
		})
	}
	get := func(measure, want, query string) {
		ask(measure, want, func(*storedTasks, *conn) string { return query })
	}
	const some, none = "Compare invoice", `"items":[]`
	get("List", some, "")
	get("List the three oldest by their workspace", some, "?workspace=attic")
	ask("List them with the token that made them", some, func(s *storedTasks, c *conn) string { c.token = s.agent; return "" })
	ask("List that token's succeeded ones, of which there are none", none, func(s *storedTasks, c *conn) string { c.token = s.agent; return "?status=succeeded" })
	get("Search for a word in every task", some, "?q=invoice")
	get("Search for it among the three cancelled ones", some, "?q=invoice&status=cancelled")
	ask("Search for it and a word that one task has", some, func(*storedTasks, *conn) string { return fmt.Sprint("?q=invoice+n", random.IntN(10_000)) })
	get("Search for two words that are each in 5% of tasks and never together", none, "?q=topic3+topic4")
	get("Search for those two and a word in every task", none, "?q=invoice+topic3+topic4")
	ask("Open", some, func(s *storedTasks, _ *conn) string { return "/" + s.ids[random.IntN(len(s.ids))] })
	compare("Start", 9, func(s *storedTasks) (took time.Duration) {
		s.stop()
		s.server, took = timeStart(s.dir)
		return took
	})
	// These are made to defeat the index, which must read a match for every task to find nothing. They show its limit, and have no bound.
	required = func(float64) bound { return bound{} }
	get("Search for two words that are each in half of the tasks and never together", none, "?q=half0+half1")
	get("Search for `a.b` where every task has both words, never side by side", none, "?q=invoice.with")
	stopAll()
}
