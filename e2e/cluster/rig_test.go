// Package cluster_test runs API nodes and workers on a real PostgreSQL and a real Temporal, and takes them away.
package cluster_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"errand/e2e/harness"
	"errand/internal/services"
	"errand/internal/testenv"
	"errand/store/storetest"
)

type object = harness.Object

type servers struct {
	postgres *services.Postgres
	temporal *services.Temporal
}

func (s *servers) start() error {
	var errs [2]error
	var wg sync.WaitGroup
	wg.Go(func() { s.postgres, errs[0] = services.StartPostgres("fsync=off") })
	s.temporal, errs[1] = services.StartTemporal("limit.historyCount.suggestContinueAsNew=150")
	wg.Wait()
	return errors.Join(errs[:]...)
}

func (s *servers) close() (err error) {
	if s.postgres != nil {
		err = s.postgres.Close()
	}
	if s.temporal != nil {
		err = errors.Join(err, s.temporal.Close())
	}
	return err
}

var (
	shared      servers
	startShared = sync.OnceValue(shared.start)
)

func TestMain(m *testing.M) {
	// These tests mostly wait for time-outs, so they gain from running together on any number of cores.
	os.Args = append([]string{os.Args[0], "-test.parallel=6"}, os.Args[1:]...)
	code := m.Run()
	if err := shared.close(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "initdb")
	testenv.Program(t, "temporal")
}

// prepare returns the first API node of a new cluster on the shared servers. It has not been launched.
func prepare(t *testing.T, args ...string) *harness.Server {
	begin(t)
	ok(t, startShared())
	return shared.node(t, args...)
}

// own starts servers that a test may break.
func own(t *testing.T) *servers {
	begin(t)
	s := &servers{}
	t.Cleanup(func() { ok(t, s.close()) })
	ok(t, s.start())
	return s
}

func (s *servers) node(t *testing.T, args ...string) *harness.Server {
	node := harness.New(t, args...)
	node.Database, node.Temporal = storetest.NewDatabase(t, s.postgres.URL()), s.temporal.Addr()
	return node
}

func launch(s *harness.Server) *harness.Server {
	s.T.Helper()
	s.Launch()
	return s
}

// workflows runs `temporal workflow` on the shared server.
func workflows(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("temporal", append(append([]string{"workflow"}, args...),
		"--address", shared.temporal.Addr(), "--disable-config-file", "--disable-config-env")...).CombinedOutput()
	if err != nil {
		t.Fatalf("temporal workflow %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// site is the world that tasks act on. It counts requests, and holds those under /held/ until it is opened.
type site struct {
	*httptest.Server
	t    *testing.T
	open func()

	mu   sync.Mutex
	hits map[string]int
}

func newSite(t *testing.T) *site {
	opened := make(chan struct{})
	s := &site{t: t, hits: map[string]int{}, open: sync.OnceFunc(func() { close(opened) })}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits[r.URL.Path]++
		s.mu.Unlock()
		if strings.HasPrefix(r.URL.Path, "/held/") {
			<-opened
		}
		if r.URL.Path == "/flaky" && s.count("/flaky") == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "done")
	}))
	t.Cleanup(func() { s.open(); s.Close() })
	return s
}

func (s *site) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

func (s *site) await(path string, n int) {
	s.t.Helper()
	harness.Eventually(s.t, "a request for "+path, func() bool { return s.count(path) >= n })
}

func (s *site) once(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		if n := s.count(path); n != 1 {
			s.t.Errorf("%s was requested %d times", path, n)
		}
	}
}

// post submits a task that posts to each path in turn.
func (s *site) post(api *harness.Server, paths ...string) *harness.Task {
	api.T.Helper()
	var steps []object
	for i, path := range paths {
		steps = append(steps, object{"id": fmt.Sprint("s", i), "tool": "http_request", "args": object{"method": "POST", "url": s.URL + path}})
	}
	return api.Submit(object{"plan": object{"steps": steps}, "approve": true})
}
