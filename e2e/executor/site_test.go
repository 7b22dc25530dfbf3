// Package executor_test holds the executor to its promises, through the real program.
package executor_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"errand/e2e/harness"
)

type object = harness.Object

// site is a web server under the test's control. /hold/… waits for the test to answer it,
// /status/N replies with that status, and any other path with {"path": …}.
type site struct {
	URL string

	t    *testing.T
	held chan *request
	mu   sync.Mutex
	log  []string
	// open counts the requests that have no answer yet.
	open, peak int
}

// request is one that the site holds.
type request struct {
	path, body string
	at         time.Time
	answer     chan func(http.ResponseWriter)
	gone       <-chan struct{}
}

func newSite(t *testing.T) *site {
	s := &site{t: t, held: make(chan *request, 1000)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// start gives a test a site, and a server that may reach it.
func start(t *testing.T, args ...string) (*harness.Server, *site) {
	t.Parallel()
	web := newSite(t)
	return harness.Start(t, append(args, harness.Allow(web.URL))...), web
}

func onSQLite(t *testing.T) {
	if harness.Clustered() {
		t.Skip("this is about the database in the data folder")
	}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.log = append(s.log, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+string(body)))
	s.open++
	s.peak = max(s.peak, s.open)
	s.mu.Unlock()
	status := http.StatusOK
	_, _ = fmt.Sscanf(r.URL.Path, "/status/%d", &status)
	answer := reply(status, r.URL.Path)
	if strings.HasPrefix(r.URL.Path, "/hold/") {
		held := &request{r.URL.Path, string(body), time.Now(), make(chan func(http.ResponseWriter), 1), r.Context().Done()}
		s.held <- held
		select {
		case answer = <-held.answer:
		case <-held.gone:
		case <-s.t.Context().Done():
		}
	}
	s.mu.Lock()
	s.open--
	s.mu.Unlock()
	answer(w)
}

func reply(status int, path string, headers ...string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"path": %q}`, path)
	}
}

// in fills the site's address in for SITE.
func (s *site) in(plan string) string { return strings.ReplaceAll(plan, "SITE", s.URL) }

// next waits for a request to /hold/….
func (s *site) next() *request {
	s.t.Helper()
	return await(s.t, "a request", s.held)
}

// saw checks all the requests so far, in order.
func (s *site) saw(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	same(s.t, "the site's requests", s.log, want)
}

func (s *site) mostAtOnce() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

func (r *request) reply(status int, headers ...string) { r.answer <- reply(status, r.path, headers...) }

// drop closes the connection with no reply.
func (r *request) drop() { r.answer <- func(http.ResponseWriter) { panic(http.ErrAbortHandler) } }

// begin submits a plan that is approved in advance, and does not wait.
func begin(c *harness.Client, plan string) *harness.Task {
	c.T.Helper()
	return c.Submit(object{"plan": c.Plan(plan), "approve": true})
}

func await[T any](t *testing.T, what string, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(harness.Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s, -want +got:\n%.3000s", what, diff)
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.1000q lacks %q", text, part)
		}
	}
}

// steps checks the status of every step, given as "a=succeeded b=failed".
func steps(t *testing.T, task *harness.Task, want string) {
	t.Helper()
	var got []string
	for _, step := range task.Steps {
		got = append(got, step.ID+"="+string(step.Status))
		if step.Status.Ended() && step.Status != "succeeded" && step.Error+step.Reason == "" {
			t.Errorf("step %s is %s, and does not say why", step.ID, step.Status)
		}
	}
	same(t, "the steps", strings.Join(got, " "), want)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s *site) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = nil
}
