package main

import "time"

// timeStart launches a server in a folder, and says how long it took to answer a request that needs the database.
func timeStart(dir string) (*server, time.Duration) {
	began := time.Now()
	s := launch(dir)
	c := s.dial()
	defer c.Close()
	expect(c.call("GET /api/tasks?limit=1", ""), `"items"`)
	return s, time.Since(began)
}

func start() {
	var first, later []time.Duration
	var started, idle, own []float64
	for range 5 {
		s, took := timeStart(newFolder())
		s.stop()
		first = append(first, took)
		s, took = timeStart(s.dir)
		started = append(started, s.memory("VmRSS"))
		time.Sleep(3 * time.Second)
		later, idle, own = append(later, took), append(idle, s.memory("VmRSS")), append(own, s.memory("RssAnon"))
		s.stop()
	}
	slowest, memory := ms(max(median(first), median(later))), median(idle)
	report("Start to first answered request", under(slowest, 150, " ms"), under(slowest, 50, " ms"),
		"%.0f ms, and %.0f ms when it must create the database", ms(median(later)), ms(median(first)))
	report("Idle memory", under(memory, 50, " MB"), under(memory, 25, " MB"),
		"%.0f MB resident, of which %.0f MB is its own; %.0f MB straight after the start", memory, median(own), median(started))
}

func streams() {
	s := launch(newFolder())
	defer s.stop()
	// Its own memory, since the pages of the program's file come and go.
	time.Sleep(3 * time.Second)
	before := s.memory("RssAnon")
	open := watch(s, 5000)
	peak := s.memory("RssAnon") - before
	time.Sleep(3 * time.Second)
	more := s.memory("RssAnon") - before
	for _, w := range open {
		w.conn.Close()
	}
	report("5,000 idle streams, each on a waiting task", under(more, 250, " MB"), under(more, 100, " MB"), "%.0f MB more, and %.0f MB when the last had just opened", more, peak)
}
