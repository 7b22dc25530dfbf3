package server

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	maxFailures   = 10
	failureWindow = 5 * time.Minute
	maxThrottled  = 50_000
)

// throttle counts failed sign-ins. An attempt counts from its start, so parallel guesses gain nothing.
type throttle struct {
	mu     sync.Mutex
	counts map[string]failureCount
}

type failureCount struct {
	n     int
	until time.Time
}

// take counts an attempt against each key, or refuses it with 429.
func (t *throttle) take(keys []string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if t.counts == nil {
		t.counts = map[string]failureCount{}
	}
	if len(t.counts) >= maxThrottled {
		maps.DeleteFunc(t.counts, func(_ string, c failureCount) bool { return !now.Before(c.until) })
	}
	// When full it refuses: forgetting a count would let a flood of names reset it.
	if len(t.counts) >= maxThrottled {
		return tooManyFailures(failureWindow)
	}
	for _, key := range keys {
		if c := t.counts[key]; c.n >= maxFailures && now.Before(c.until) {
			return tooManyFailures(c.until.Sub(now))
		}
	}
	for _, key := range keys {
		c := t.counts[key]
		if !now.Before(c.until) {
			c = failureCount{until: now.Add(failureWindow)}
		}
		t.counts[key] = failureCount{c.n + 1, c.until}
	}
	return nil
}

// giveBack uncounts an attempt that did not fail.
func (t *throttle) giveBack(keys []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		c := t.counts[key]
		t.counts[key] = failureCount{c.n - 1, c.until}
	}
}

func tooManyFailures(wait time.Duration) error {
	seconds := int(wait.Seconds()) + 1
	return huma.ErrorWithHeaders(huma.Error429TooManyRequests(fmt.Sprintf("too many failed sign-ins; try again in %d seconds", seconds)),
		http.Header{"Retry-After": {strconv.Itoa(seconds)}})
}

// network is what one client is taken to control: an IPv4 address, or an IPv6 /64.
func network(ip string) string {
	if addr, err := netip.ParseAddr(ip); err == nil && addr.Unmap().Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return ip
}
