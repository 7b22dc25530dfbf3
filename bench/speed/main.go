// Command speed runs Errand and its peers side by side, and prints how each figure stands against its bounds.
// Errand is the real program with default settings, called over HTTP.
//
//	go run ./bench/speed                  everything, in about five minutes
//	go run ./bench/speed chain streams    some of the measures
//	go run ./bench/speed -soak 20m        a mixed load, and whether anything grows
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	binary  = flag.String("binary", "", "the errand to measure (default built from this folder)")
	peers   = flag.String("peers", "dbos,mastra,langgraph,temporal", "the peers to run")
	rounds  = flag.Int("rounds", 3, "runs of which the median is taken")
	chains  = flag.Int("tasks", 1000, "tasks in a run of 64 at once; a fifth as many run one at a time")
	soakFor = flag.Duration("soak", 0, "run only the mixed load, for this long")
	scratch string
	missed  bool
)

var measures = []struct {
	name string
	run  func()
}{{"chain", chain}, {"long", long}, {"fanout", fanout}, {"latency", latency}, {"cancel", cancel}, {"start", start}, {"streams", streams}, {"history", history}, {"inputs", inputs}}

func main() {
	if events := os.Getenv(r3labsVariable); events != "" {
		serveR3labs(events)
	}
	flag.Parse()
	scratch = must(os.MkdirTemp("", "errand-speed-"))
	if *binary == "" {
		*binary = filepath.Join(scratch, "errand")
		build := exec.Command("go", "build", "-o", *binary, ".")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check(build.Run())
	}
	fmt.Println("| Measure | Result | Must reach | Goal |\n|---|---|---|---|")
	for _, m := range measures {
		if *soakFor == 0 && (flag.NArg() == 0 || slices.Contains(flag.Args(), m.name)) {
			m.run()
		}
	}
	if *soakFor > 0 {
		soak(*soakFor)
	}
	if check(os.RemoveAll(scratch)); missed {
		os.Exit(1)
	}
}

// bound is something that a figure should reach.
type bound struct {
	words string
	met   bool
}

func (b bound) String() string {
	switch {
	case b.words == "":
		return ""
	case b.met:
		return b.words + ": met"
	}
	return b.words + ": **not met**"
}

func under(value, limit float64, unit string) bound {
	return bound{fmt.Sprintf("%g%s", limit, unit), value <= limit}
}

func times(ratio, least float64) bound { return bound{fmt.Sprintf("%g×", least), ratio >= least} }

func report(measure string, required, goal bound, format string, args ...any) {
	missed = missed || required.words != "" && !required.met
	fmt.Printf("| %s | %s | %s | %s |\n", measure, fmt.Sprintf(format, args...), required, goal)
}

// percentile is by nearest rank.
func percentile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}

func median[T cmp.Ordered](values []T) T { return percentile(values, 0.5) }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// drive does n pieces of work over some connections, and returns how long that took.
func drive(s *server, n, atOnce int, work func(c *conn, i int)) time.Duration {
	var next atomic.Int64
	var wg sync.WaitGroup
	began := time.Now()
	for range min(n, atOnce) {
		wg.Go(func() {
			c := s.dial()
			defer c.Close()
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				work(c, i-1)
			}
		})
	}
	wg.Wait()
	return time.Since(began)
}

func expect(text []byte, want string) {
	if !strings.Contains(string(text), want) {
		check(fmt.Errorf("wanted %s in %.1000s", want, text))
	}
}

// failing holds back the errors that follow from the first.
var failing sync.Mutex

func check(err error) {
	if err != nil {
		failing.Lock()
		stopAll()
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
