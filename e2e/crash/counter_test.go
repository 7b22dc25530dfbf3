package crash_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"errand/e2e/harness"
)

// counter is the world that tasks act on. It logs each POST /TASK/NAME, and does nothing to spare a client that repeats one.
type counter struct {
	*httptest.Server
	// snare makes it take the next POST and never reply.
	snare       atomic.Bool
	connections atomic.Int64

	mu    sync.Mutex
	posts []string
}

func newCounter(t *testing.T) *counter {
	c := &counter{}
	c.Server = httptest.NewUnstartedServer(c)
	c.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			c.connections.Add(1)
		case http.StateClosed:
			c.connections.Add(-1)
		}
	}
	c.Start()
	t.Cleanup(c.Close)
	return c
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		c.mu.Lock()
		c.posts = append(c.posts, r.URL.Path)
		c.mu.Unlock()
		if c.snare.Swap(false) {
			<-r.Context().Done()
		}
	}
	time.Sleep(rand.N(4 * time.Millisecond)) // a window for kills to fall in
	fmt.Fprint(w, path.Base(r.URL.Path))
}

// from lists the names that a task has posted, in order.
func (c *counter) from(task string) (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	prefix := "/" + task + "/"
	for _, post := range c.posts {
		if name, ok := strings.CutPrefix(post, prefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// settle waits until all that a dead server sent is in the log. Only then does a missing POST prove that it never came.
func (c *counter) settle(t *testing.T) {
	// Connections are accepted in order, so once this one is served, all the dead server's have been counted.
	res, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(c.URL)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	harness.Eventually(t, "the dead server's connections to close", func() bool { return c.connections.Load() == 0 })
}
