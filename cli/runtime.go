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
	// The server counts as idle once it allocates less than trickle in a lull.
	lull, trickle = 500 * time.Millisecond, 256 << 10
)

// tuneRuntime fits Go to a server that is mostly idle and sometimes very busy. GOMAXPROCS and GOGC override it.
func tuneRuntime() {
	// The store's writer spends most of its time waiting for the disk. Without a processor of its own,
	// it queues behind the tasks that wait for it, each time that it comes back.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	if os.Getenv("GOGC") == "" {
		idle := time.NewTimer(lull)
		go shrink(idle)
		pace(idle, 0)
	}
}

// shrink returns what the server no longer uses. That holds requests up for milliseconds, so it waits until there are none.
func shrink(idle *time.Timer) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for last := uint64(0); ; last = allocated[0].Value.Uint64() {
		<-idle.C
		if metrics.Read(allocated); allocated[0].Value.Uint64()-last >= trickle {
			idle.Reset(lull)
			continue
		}
		debug.FreeOSMemory()
		unmapProgram()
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
