package browser

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"errand/tools/guard"
)

const (
	tick = 50 * time.Millisecond
	// A page has settled once it has been quiet this long. Some never are, and get patience.
	quiet    = 300 * time.Millisecond
	patience = 10 * time.Second
	maxNotes = 10
	// loading stands in pending for the top frame.
	loading = "top frame"
)

// activity is what the tab has been doing. The lock of traffic guards it.
type activity struct {
	pending map[string]bool
	last    time.Time
	// going is the host of the latest navigation, and status and stopped are what came of it.
	going   string
	status  int
	stopped error
	notes   []string
}

func (a *activity) note(text string) {
	if len(a.notes) < maxNotes && !slices.Contains(a.notes, text) {
		a.notes = append(a.notes, text)
	}
}

func (t *traffic) observe(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch ev := event.(type) {
	case *network.EventRequestWillBeSent:
		// The end of a frame's or a worker's own load may be reported elsewhere, and a stream has none.
		if slices.Contains([]network.ResourceType{network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypeScript}, ev.Type) && ev.LoaderID != "" {
			t.pending[string(ev.RequestID)] = true
		}
	case *network.EventLoadingFinished:
		delete(t.pending, string(ev.RequestID))
	case *network.EventLoadingFailed:
		delete(t.pending, string(ev.RequestID))
	case *network.EventResponseReceived:
		if ev.Type == network.ResourceTypeDocument && ev.FrameID == t.main {
			t.status = int(ev.Response.Status)
		}
	case *page.EventFrameRequestedNavigation: // comes at the click, where the next may lag on a busy machine
		if ev.FrameID == t.main && ev.Disposition == page.ClientNavigationDispositionCurrentTab && strings.HasPrefix(ev.URL, "http") {
			t.pending[loading] = true
		}
	case *page.EventFrameStartedLoading:
		if ev.FrameID == t.main {
			t.pending[loading] = true
		}
	case *page.EventFrameStoppedLoading:
		if ev.FrameID == t.main {
			delete(t.pending, loading)
		}
	case *page.EventFrameNavigated:
		if ev.Frame.ID == t.main {
			t.here = site{}
			maps.DeleteFunc(t.pending, func(id string, _ bool) bool { return id != loading })
			if u, err := url.Parse(ev.Frame.URL); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
				t.here = site{host: guard.Host(u), private: t.guard.Private(context.Background(), guard.Address(u))}
			}
		}
	case *page.EventJavascriptDialogOpening:
		t.note(fmt.Sprintf("a dialog (%s) said: %.300s", ev.Type, ev.Message))
	case *page.EventWindowOpen:
		t.note(fmt.Sprintf("a new window was not opened; to go there, use browser_open with %.300s", ev.URL))
	default:
		return
	}
	t.last = time.Now()
}

// settle waits until the page has stopped loading things, or for as long as is reasonable.
func (t *traffic) settle(ctx context.Context) {
	t.locked(func() { t.last = time.Now() })
	until(ctx, func() (settled bool) {
		t.locked(func() { settled = len(t.pending) == 0 && time.Since(t.last) >= quiet })
		return settled
	})
	t.locked(func() { clear(t.pending) }) // a long poll should delay one call, not every one
}

// until tries done until it holds, or patience ends.
func until(ctx context.Context, done func() bool) {
	for deadline := time.Now().Add(patience); !done() && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(tick)
	}
}
