// Package planning measures how well a model plans. Errand's own flags follow --; without any, a scripted model plays.
//
//	go test ./bench/planning -bench . -timeout 0 -args -sample 20 -- --model ollama/qwen3:8b
package planning

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"errand/agent"
)

var (
	sample  = flag.Int("sample", 0, "how many requests to take, evenly spread (default all)")
	offered = flag.Int("tools", 0, "how many tools a gold request is offered, its own among them (default all of its subset)")
	calls   = flag.Int("calls", 50, "max_calls of an agent step that is compared with a plan")
	tries   = flag.Int("tries", 5, "how often the simplest request is tried")
)

func TestMain(m *testing.M) {
	// Each case is played once, however short it is.
	if err := flag.Set("test.benchtime", "1x"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func scripted() bool { return flag.NArg() == 0 }

// show prints the moves under -v, which is how to see where a model goes wrong.
func show(trajectory agent.Trajectory) {
	for _, move := range trajectory.Steps {
		if testing.Verbose() {
			fmt.Printf("    %s %.600s: %s %.400q\n", move.Action, move.Input, move.Outcome, move.Error)
		}
	}
}

func sampled[T any](all []T) []T {
	if *sample <= 0 || *sample >= len(all) {
		return all
	}
	some := make([]T, *sample)
	for i := range some {
		some[i] = all[i*len(all)/len(some)]
	}
	return some
}
