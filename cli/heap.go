package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// headroom is the least garbage that may gather between collections. With Go's default, a heap as small as
// ours is collected dozens of times a second under load. A large heap is still allowed only to double.
const headroom = 32 << 20

// tuneHeap fits Go's collector to a server that is mostly idle and sometimes very busy.
func tuneHeap() {
	paceCollector()
	time.AfterFunc(time.Second, debug.FreeOSMemory) // what starting up left behind
}

// paceCollector sets the collector's pace anew after each collection, unless GOGC has fixed it.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100, 100*headroom/max(live[0].Value.Uint64()+live[1].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
