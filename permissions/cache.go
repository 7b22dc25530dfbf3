package permissions

import (
	"sync"

	"errand/permissions/accounts"
)

// The cache holds at most about 8 MB.
const (
	maxCached   = 8192
	maxCachedIn = 256
)

// cache holds the verdicts for one view of the accounts and one set of rules.
type cache struct {
	view     *accounts.View
	mu       sync.RWMutex
	verdicts map[request]Verdict
}

func (c *cache) get(view *accounts.View, req request) (Verdict, bool) {
	if c == nil || c.view != view {
		return Verdict{}, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	v, ok := c.verdicts[req]
	return v, ok
}

func (c *cache) put(req request, v Verdict) {
	if len(req.workspace)+len(req.action)+len(req.resource) > maxCachedIn {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A miss costs microseconds, so starting afresh is cheaper than tracking use on every hit.
	if len(c.verdicts) >= maxCached {
		clear(c.verdicts)
	}
	c.verdicts[req] = v
}
