package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the least garbage that may gather between collections. With Go's default, a heap as small as
	// ours is collected dozens of times a second under load.
	headroom = 32 << 20
	// A large heap is mostly open streams, which make little garbage, so it may grow by less than Go's default.
	leastPercent = 50
	// lull is how long after its last collection the server counts as idle, and returns what it no longer uses.
	lull = time.Second
)

// tuneRuntime fits Go to a server that is mostly idle and sometimes very busy. GOMAXPROCS and GOGC override it.
func tuneRuntime() {
	// The store's writer spends most of its time waiting for the disk. Without a processor of its own,
	// it queues behind the tasks that wait for it, each time that it comes back.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	if os.Getenv("GOGC") == "" {
		pace(time.AfterFunc(lull, func() {
			debug.FreeOSMemory()
			unmapProgram()
		}), 0)
	}
}

// pace runs again after each collection.
func pace(idle *time.Timer, seen uint64) {
	now := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/cycles/automatic:gc-cycles"}}
	metrics.Read(now)
	live, cycles := now[0].Value.Uint64()+now[1].Value.Uint64(), now[2].Value.Uint64()
	debug.SetGCPercent(int(max(leastPercent, 100*headroom/max(live, 4<<20))))
	if cycles > seen {
		idle.Reset(lull)
	}
	runtime.AddCleanup(new(*byte), func(cycles uint64) { pace(idle, cycles) }, cycles)
}
