//go:build linux

package cluster_test

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"errand/e2e/harness"
	"errand/internal/services"
	"errand/store/storetest"
)

func ok(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

type servers struct {
	postgres *services.Postgres
	temporal *services.Temporal
}

func startServices(b *testing.B) servers {
	postgres, err := services.StartPostgres()
	ok(b, err)
	b.Cleanup(func() { ok(b, postgres.Close()) })
	temporal, err := services.StartTemporal()
	ok(b, err)
	b.Cleanup(func() { ok(b, temporal.Close()) })
	return servers{postgres, temporal}
}

func (s servers) api(b *testing.B, args ...string) *harness.Server {
	api := harness.New(b, args...)
	api.Database, api.Temporal = storetest.NewDatabase(b, s.postgres.URL()), s.temporal.Addr()
	return launch(api)
}

func launch(s *harness.Server) *harness.Server {
	s.Launch()
	return s
}

// task returns a function that runs a plan, reads its stream to the end and checks its answer.
func task(api *harness.Server, plan any, answer string) func() error {
	return func() error {
		r, err := api.Try("POST /api/tasks", harness.Object{"plan": plan, "approve": true}, "Accept", "text/event-stream")
		if err == nil && !bytes.Contains(r.Body, fmt.Appendf(nil, `"answer":%q`, answer)) {
			err = fmt.Errorf("the task gave %s", r.Body)
		}
		return err
	}
}

// drive times n pieces of work, so many at once.
func drive(b *testing.B, n, atOnce int, work func() error) time.Duration {
	var group errgroup.Group
	group.SetLimit(atOnce)
	began := time.Now()
	for range n {
		group.Go(work)
	}
	ok(b, group.Wait())
	return time.Since(began)
}

// statField reads a number in /proc/PID/stat, by its place in proc(5). A process that has ended gives zero.
func statField(pid, place int) int {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	n, _ := strconv.Atoi(strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[place-3])
	return n
}

func residentMB(pid int) float64 { return float64(statField(pid, 24)*os.Getpagesize()) / (1 << 20) }

// cpuOf is the processor time that each process and its living children have used.
func cpuOf(processes map[string]int) map[string]time.Duration {
	const tick = 10 * time.Millisecond
	used := map[string]time.Duration{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		for name, root := range processes {
			if pid == root || statField(pid, 4) == root {
				used[name] += tick * time.Duration(statField(pid, 14)+statField(pid, 15))
			}
		}
	}
	return used
}
