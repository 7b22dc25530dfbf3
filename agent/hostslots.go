package agent

import (
	"context"
	"sync"
)

// hostSlots bounds the calls to each host, across tasks.
type hostSlots struct {
	limit  int
	mu     sync.Mutex
	byHost map[string]*slots
}

type slots struct {
	taken chan struct{}
	users int
}

func (h *hostSlots) take(ctx context.Context, host string) (release func(), err error) {
	h.mu.Lock()
	s := h.byHost[host]
	if s == nil {
		s = &slots{taken: make(chan struct{}, h.limit)}
		h.byHost[host] = s
	}
	s.users++
	h.mu.Unlock()
	leave := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if s.users--; s.users == 0 {
			delete(h.byHost, host)
		}
	}
	select {
	case s.taken <- struct{}{}:
		return func() { <-s.taken; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
