package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"time"
)

func reportP99(measure string, samples []time.Duration, required, goal float64) {
	p99 := ms(percentile(samples, 0.99))
	report(measure, under(p99, required, " ms"), under(p99, goal, " ms"), "p99 %.1f ms, median %.1f ms, of %d", p99, ms(median(samples)), len(samples))
}

// talker is a model that notes when it sends its first token, and then pauses as a real one does.
func talker(sent chan<- time.Time, pause time.Duration) (flags []string, stop func()) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		select {
		case sent <- time.Now():
		default:
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":\"Hello there, \"}}]}\n\n")
		w.(http.Flusher).Flush()
		time.Sleep(pause)
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"how can I help?\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	return []string{"--model", "compatible/talker", "--model-url", model.URL + "/v1"}, model.Close
}

// watched is a task that waits for approval, with a stream that has read all of it so far.
type watched struct {
	task
	conn   *conn
	events iter.Seq[[]byte]
}

func watch(s *server, n int) []watched {
	all := make([]watched, n)
	drive(s, n, 16, func(c *conn, i int) {
		w := watched{task: c.submit(`{"plan":` + chainPlan(i, 2) + `}`), conn: s.dial()}
		w.events = w.conn.follow(w.task)
		until(w.events, "decision.opened")
		all[i] = w
	})
	return all
}

func latency() {
	sent := make(chan time.Time, 1)
	flags, stopModel := talker(sent, 25*time.Millisecond)
	defer stopModel()
	s := launch(newFolder(), flags...)
	defer s.stop()
	c, open := s.dial(), watch(s, 1300)
	defer c.Close()
	var tokens, commits []time.Duration
	for range 300 {
		events := c.stream("POST /api/tasks", `{"goal":"Hi"}`)
		until(events, "answer.delta")
		tokens = append(tokens, time.Since(<-sent))
		expect(finish(events), "how can I help?")
	}
	// An event's time is taken before its commit, so these include the commit itself.
	for _, w := range open[:300] {
		approved := make(chan struct{})
		go func() { c.approve(w.task); close(approved) }()
		for data := range w.events {
			var event struct{ Time time.Time }
			arrived := time.Now()
			if check(json.Unmarshal(data, &event)); !is(data, "task.waiting") {
				commits = append(commits, arrived.Sub(event.Time))
			}
		}
		<-approved
	}
	for _, w := range open {
		w.conn.Close()
	}
	reportP99("A model's first token to the subscriber", tokens, 20, 5)
	reportP99("Commit to subscriber, with 1,000 streams open", commits, 20, 5)
}

const sleeper = `{"approve":true,"plan":{"steps":[{"id":"s","tool":"shell","args":{"command":"echo started; sleep 60"}}]}}`

func cancel() {
	s := launch(newFolder())
	defer s.stop()
	c, watcher := s.dial(), s.dial()
	defer c.Close()
	defer watcher.Close()
	var samples []time.Duration
	for range 200 {
		t := c.submit(sleeper)
		events, cancelled := watcher.follow(t), make(chan struct{})
		until(events, "step.output")
		began := time.Now()
		go func() { c.call("POST /api/tasks/"+t.ID+"/cancel", ""); close(cancelled) }()
		expect(finish(events), `"status":"cancelled"`)
		samples = append(samples, time.Since(began))
		<-cancelled
	}
	reportP99("Cancel to `task.finished`, with a shell running", samples, 100, 25)
}
