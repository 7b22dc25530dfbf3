package telemetry

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The Prometheus client registers collectors when it is imported, which every sandboxed command would wait for,
// and takes a lock to find a series. These two kinds of metric do neither.

// maxSeries bounds a family, since a task may name any model. Further ones are counted as overflow.
const maxSeries = 1000

var overflow = labels{"other", "other"}

var buckets = [...]time.Duration{
	time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute,
}

type labels [2]string

// series is a counter, or a histogram of durations whose sum is the total.
type series struct {
	total  atomic.Int64
	counts [len(buckets) + 1]atomic.Int64
}

func (s *series) add(n int) { s.total.Add(int64(n)) }

func (s *series) observe(d time.Duration) {
	i, _ := slices.BinarySearch(buckets[:], d)
	s.counts[i].Add(1)
	s.total.Add(d.Microseconds())
}

// family is the series of one name.
type family struct {
	name, kind, help string
	keys             []string

	growing sync.Mutex
	all     atomic.Pointer[map[labels]*series] // replaced, never changed
}

func newFamily(name, kind, help string, keys ...string) *family {
	f := &family{name: name, kind: kind, help: help, keys: keys}
	f.all.Store(&map[labels]*series{})
	return f
}

func (f *family) with(values labels) *series {
	if s := (*f.all.Load())[values]; s != nil {
		return s
	}
	f.growing.Lock()
	defer f.growing.Unlock()
	all := *f.all.Load()
	if len(all) >= maxSeries && all[values] == nil {
		values = overflow
	}
	if all[values] == nil {
		grown := maps.Clone(all)
		grown[values] = &series{}
		f.all.Store(&grown)
	}
	return (*f.all.Load())[values]
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(key, value string) string {
	return key + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "?")) + `"`
}

func writeHead(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func (f *family) write(w io.Writer) {
	writeHead(w, f.name, f.kind, f.help)
	all := *f.all.Load()
	for _, values := range slices.SortedFunc(maps.Keys(all), func(a, b labels) int { return slices.Compare(a[:], b[:]) }) {
		pairs := make([]string, len(f.keys))
		for i, key := range f.keys {
			pairs[i] = label(key, values[i])
		}
		s, set := all[values], strings.Join(pairs, ",")
		if f.kind == counter {
			fmt.Fprintf(w, "%s{%s} %d\n", f.name, set, s.total.Load())
			continue
		}
		var count int64
		for i := range s.counts {
			bound := "+Inf"
			if count += s.counts[i].Load(); i < len(buckets) {
				bound = fmt.Sprint(buckets[i].Seconds())
			}
			fmt.Fprintf(w, "%s_bucket{%s,le=%q} %d\n", f.name, set, bound, count)
		}
		fmt.Fprintf(w, "%s_sum{%s} %g\n%s_count{%s} %d\n", f.name, set, float64(s.total.Load())/1e6, f.name, set, count)
	}
}
