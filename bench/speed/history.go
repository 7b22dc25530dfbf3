package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// storedTasks is a server's folder with ended tasks. Their goals have words of every rarity.
type storedTasks struct {
	*server
	ids []string
}

func fill(n int) *storedTasks {
	s := &storedTasks{launch(newFolder()), make([]string, n)}
	drive(s.server, n, 64, func(c *conn, i int) {
		goal := fmt.Sprintf("Compare invoice n%d with topic%d and list%d", i, i%20, i%97)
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

func history() {
	sizes, random := []*storedTasks{fill(10_000), fill(100_000)}, rand.New(rand.NewPCG(1, 2))
	// compare times the two sizes in turn.
	compare := func(measure string, tries int, try func(*storedTasks) time.Duration) {
		var samples [2][]time.Duration
		for i := range 2 * tries {
			samples[i%2] = append(samples[i%2], try(sizes[i%2]))
		}
		small, large := ms(median(samples[0])), ms(median(samples[1]))
		report(measure+", with 100,000 tasks stored", under(large/small, 2, "× of 10,000"), bound{"flat, within 20%", large/small <= 1.2}, "%.2f ms, %.2f×", large, large/small)
	}
	get := func(measure, want string, path func(*storedTasks) string) {
		compare(measure, 100, func(s *storedTasks) time.Duration {
			c, route := s.dial(), "GET "+path(s)
			defer c.Close()
			began := time.Now()
			expect(c.call(route, ""), want)
			return time.Since(began)
		})
	}
	const some = "Compare invoice"
	get("List", some, func(*storedTasks) string { return "/api/tasks" })
	get("Search for a word in every task", some, func(*storedTasks) string { return "/api/tasks?q=invoice" })
	get("Search for a word in one task", some, func(*storedTasks) string { return fmt.Sprint("/api/tasks?q=n", 9000+random.IntN(1000), "+invoice") })
	// The worst case, for which an index of words reads every match of both.
	get("Search for two words that are each in 5% of tasks and never together", `"items":[]`, func(*storedTasks) string { return "/api/tasks?q=topic3+topic4" })
	get("Open", some, func(s *storedTasks) string { return "/api/tasks/" + s.ids[random.IntN(len(s.ids))] })
	compare("Start", 9, func(s *storedTasks) (took time.Duration) {
		s.stop()
		s.server, took = timeStart(s.dir)
		return took
	})
	stopAll()
}
