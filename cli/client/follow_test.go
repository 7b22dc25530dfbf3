package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"
)

func frame(seq int, kind string) string {
	return fmt.Sprintf("id: %d\nevent: %s\ndata: {\"seq\":%[1]d,\"type\":%[2]q}\n\n", seq, kind)
}

func serving(t *testing.T, handler http.HandlerFunc) Client {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return Client{Locate: func() (Address, error) { return Address{URL: s.URL}, nil }, Patience: time.Minute}
}

func TestFollowResumesAfterTheLastWholeEvent(t *testing.T) {
	replies := []string{
		frame(1, "task.created") + ": quiet\n\n" + "id: 2\nevent: step.started\ndata: {\"seq\":2,\"ty", // closed cleanly, in an event
		"", // a proxy whose server is restarting
		frame(2, "step.started") + frame(3, "task.finished"),
	}
	asked := make(chan string, 10)
	c := serving(t, func(w http.ResponseWriter, r *http.Request) {
		reply := replies[len(asked)]
		if asked <- r.Header.Get("Last-Event-ID"); reply == "" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, reply)
	})
	var seen []int
	if err := c.Follow(t.Context(), "t", 0, func(e Event) { seen = append(seen, e.Seq) }); err != nil {
		t.Fatal(err)
	}
	if resumed := []string{<-asked, <-asked, <-asked}; !slices.Equal(seen, []int{1, 0, 2, 3}) || !slices.Equal(resumed, []string{"0", "1", "1"}) {
		t.Errorf("saw %v, having asked for what follows %v", seen, resumed)
	}
}

func TestFollowEnds(t *testing.T) {
	for status, ends := range map[int]func(error) bool{
		http.StatusNoContent:          func(err error) bool { return err == nil },
		http.StatusUnauthorized:       func(err error) bool { return Status(err) == http.StatusUnauthorized },
		http.StatusServiceUnavailable: func(err error) bool { return errors.Is(err, ErrUnreachable) },
	} {
		c := serving(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		c.Patience = time.Millisecond
		if err := c.Follow(t.Context(), "t", 5, func(e Event) { t.Errorf("got %+v", e) }); !ends(err) {
			t.Errorf("after %d: %v", status, err)
		}
	}
}

func TestARedirectIsNoSuccess(t *testing.T) {
	c := serving(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
		}
	})
	if err := c.Call(t.Context(), "POST /api/tasks/t/cancel", nil, nil); Status(err) != http.StatusMovedPermanently {
		t.Errorf("got %v", err)
	}
}
