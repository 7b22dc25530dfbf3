package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"errand/tools"
	"errand/tools/guard"
)

// preconnect is how long the proxy waits to hear that a page wants a host. Chromium connects ahead of its requests.
const preconnect = time.Second

var errBetweenCalls = errors.New("no step is using the browser")

// site is where the tab is.
type site struct {
	host string
	// private says that the page may be private: it is on a private host, or may show what was typed.
	private bool
}

// traffic decides where the browser may go, and follows what it does.
type traffic struct {
	guard *guard.Guard
	main  cdp.FrameID // the tab's top frame

	mu    sync.Mutex
	call  *tools.Call
	here  site
	typed bool
	// opened is the host that browser_open was approved for, and inside whether the tab has been on private hosts only since.
	opened string
	inside bool
	// wanted holds the host:ports that pages have asked for and been given. The proxy serves no other,
	// which shuts out Chromium's own traffic.
	wanted map[string]bool
	activity
}

func newTraffic(g *guard.Guard) *traffic {
	return &traffic{guard: g, wanted: map[string]bool{}, activity: activity{pending: map[string]bool{}}}
}

func (t *traffic) locked(fn func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn()
}

func (t *traffic) begin(call *tools.Call) { t.locked(func() { t.call = call }) }

func (t *traffic) site() (s site) {
	t.locked(func() { s = site{t.here.host, t.here.private || t.typed} })
	return s
}

// open starts afresh at an approved address.
func (t *traffic) open(ctx context.Context, u *url.URL) {
	t.locked(func() {
		t.opened, t.inside = u.Host, t.guard.Private(ctx, guard.Address(u))
		t.wanted = map[string]bool{guard.Address(u): true}
		t.stopped, t.status = nil, 0
	})
}

// admit decides on one request of a page. A navigation takes the whole tab elsewhere.
func (t *traffic) admit(ctx context.Context, address string, navigation bool) bool {
	u, err := url.Parse(address)
	if err == nil && (u.Scheme == "blob" || u.Scheme == "data") && !navigation {
		return true
	}
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	err = t.check(ctx, guard.Host(u), guard.Address(u), navigation)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err == nil:
		t.wanted[guard.Address(u)] = true
		if navigation {
			t.inside, t.going = t.inside && t.guard.Private(ctx, guard.Address(u)), guard.Host(u)
		}
	case navigation:
		t.stopped = fmt.Errorf("the page leads on to %.300s: %w", address, err)
		t.note(t.stopped.Error() + "; to go there, use browser_open")
	default:
		t.note(fmt.Sprintf("a request to %s was blocked: %v", guard.Host(u), err))
	}
	return err == nil
}

func (t *traffic) check(ctx context.Context, host, address string, navigation bool) error {
	t.mu.Lock()
	call, own, inside, wanted := t.call, host == t.opened || host == t.here.host, t.inside, t.wanted[address]
	// Between calls the tab keeps to its host, so a step acts on the host that it was approved for.
	stays := host == t.here.host
	t.mu.Unlock()
	if err := t.guard.Check(ctx, address); err != nil {
		return err
	}
	need := tools.Need{Action: openName, Resource: host}
	switch {
	case t.guard.Private(ctx, address) && !inside:
		return fmt.Errorf("%w, which a public page may not use", guard.ErrPrivate)
	case call == nil && (navigation && !stays || !wanted):
		return errBetweenCalls
	case call == nil || own:
		return nil
	case navigation:
		return call.Visit(need)
	case !call.Allowed(need):
		return fmt.Errorf("the rules do not allow %s there", openName)
	}
	return nil
}

// proxy is the last word on every connection, also those that admit does not see, such as WebSockets.
func (t *traffic) proxy(host, address string) error {
	for deadline := time.Now().Add(preconnect); time.Now().Before(deadline); time.Sleep(tick) {
		var wanted bool
		if t.locked(func() { wanted = t.wanted[address] }); wanted {
			return t.check(context.Background(), host, address, false)
		}
	}
	return errors.New("no page has asked for this host")
}

// fail keeps the proxy's reason, which Chromium would reduce to a failed tunnel.
func (t *traffic) fail(host string, err error) {
	t.locked(func() {
		if host == t.going && !errors.Is(err, context.Canceled) {
			t.stopped = err
		}
	})
}
