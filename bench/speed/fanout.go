package main

import (
	"bytes"
	"fmt"
	"iter"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/r3labs/sse/v2"
)

const (
	subscribers    = 500
	r3labsVariable = "SPEED_R3LABS_EVENTS"
)

// deliver times how long it takes from publish until every subscriber has had every event, in order, and returns the deliveries per second.
func deliver(s *server, open func(*conn) iter.Seq[[]byte], publish func()) float64 {
	var wg sync.WaitGroup
	counts := make([]int, subscribers)
	for i := range counts {
		c := s.dial()
		defer c.Close()
		events := open(c)
		wg.Go(func() {
			seq, want := 0, []byte(`{"seq":`)
			for event := range events {
				if seq++; !bytes.HasPrefix(event, append(strconv.AppendInt(want[:7], int64(seq), 10), ',')) {
					check(fmt.Errorf("event %d is %.80s", seq, event))
				}
				if bytes.Contains(event[:80], []byte(`"task.finished"`)) {
					counts[i] = seq
					return
				}
			}
			check(fmt.Errorf("a stream ended after %d events", seq))
		})
	}
	began := time.Now()
	publish()
	wg.Wait()
	return float64(subscribers*counts[0]) / time.Since(began).Seconds()
}

// dialNarrow opens a connection that fills early. The kernel sizes the sender's buffer by the segment, and with
// loopback's it would take in the whole stream, so that the server never had to wait.
func dialNarrow(s *server) *conn {
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) {
			check(syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 536))
		})
	}}
	c := must(dialer.Dial("tcp", s.addr))
	check(c.(*net.TCPConn).SetReadBuffer(2048))
	return &conn{Conn: c}
}

// fanoutErrand follows a task of 2,000 steps as it runs, and saves its events in a file.
func fanoutErrand(stall bool, file string) float64 {
	s := launch(newFolder())
	defer s.stop()
	c := s.dial()
	defer c.Close()
	t := c.submit(`{"plan":` + chainPlan(0, 2000) + `}`)
	if stall {
		stalled := dialNarrow(s)
		defer stalled.Close()
		stalled.ask("GET /api/tasks/"+t.ID+"/events", "text/event-stream", "")
	}
	rate := deliver(s, func(c *conn) iter.Seq[[]byte] { return c.follow(t) }, func() { c.approve(t) })
	var lines []byte
	for event := range c.follow(t) {
		lines = append(lines, event...)
	}
	check(os.WriteFile(file, lines, 0o600))
	return rate
}

func fanoutR3labs(file string) float64 {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), r3labsVariable+"="+file)
	s := listen(newFolder(), cmd)
	defer s.stop()
	c := s.dial()
	defer c.Close()
	return deliver(s, func(c *conn) iter.Seq[[]byte] { return c.stream("GET /events?stream=task", "") }, func() { c.call("POST /publish", "") })
}

// serveR3labs is the other server: it publishes a file's events from memory, as fast as it can.
func serveR3labs(file string) {
	lines, events := must(os.ReadFile(file)), sse.New()
	events.CreateStream("task")
	http.Handle("/events", events)
	http.HandleFunc("/publish", func(http.ResponseWriter, *http.Request) {
		for line := range bytes.Lines(lines) {
			_, kind, _ := bytes.Cut(line, []byte(`"type":"`))
			events.Publish("task", &sse.Event{Event: kind[:bytes.IndexByte(kind, '"')], Data: bytes.TrimSpace(line)})
		}
	})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s\n", listener.Addr())
	check(http.Serve(listener, nil))
}

func fanout() {
	file := filepath.Join(scratch, "events")
	var own, stalled []float64
	for range *rounds {
		own, stalled = append(own, fanoutErrand(false, file)), append(stalled, fanoutErrand(true, file))
	}
	other := fanoutR3labs(file)
	ratio, kept := median(own)/other, median(stalled)/median(own)
	report("Deliveries per second to 500 subscribers", times(ratio, 2), times(ratio, 4), "%.0f with none lost, %.1f× r3labs/sse's server (%.0f)", median(own), ratio, other)
	report("The same, with one reader stalled", bound{"no slower, within 10%", kept >= 0.9}, bound{}, "%.0f%% of that", 100*kept)
}
