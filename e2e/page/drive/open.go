package drive

import (
	"cmp"
	"context"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// window is a tab of Chromium's, which may outlive a test.
type window struct {
	ctx    context.Context
	close  func()
	faults sync.Map
}

// spare has the windows that tests have finished with.
var spare = make(chan *window, 16)

// Open opens an address in a fresh profile.
func Open(t testing.TB, address string) *Tab {
	t.Helper()
	w := newWindow(browser(t), chromedp.WithNewBrowserContext())
	t.Cleanup(w.close)
	return w.open(t, address)
}

// Borrow opens an address in a profile that has no cookies, and that no other test is using.
// Starting a window and its renderer costs more than most tests, so it is handed on afterwards.
func Borrow(t testing.TB, address string) *Tab {
	t.Helper()
	var w *window
	select {
	case w = <-spare:
	default:
		w = newWindow(browser(t), chromedp.WithNewBrowserContext())
	}
	t.Cleanup(func() {
		if t.Failed() || w.clear() != nil {
			w.close()
			return
		}
		select {
		case spare <- w:
		default:
			w.close()
		}
	})
	return w.open(t, address)
}

// Another opens an address in another tab of the same profile.
func (p *Tab) Another(address string) *Tab {
	p.t.Helper()
	w := newWindow(p.Context)
	p.t.Cleanup(w.close)
	return w.open(p.t, address)
}

func newWindow(parent context.Context, options ...chromedp.ContextOption) *window {
	w := &window{}
	w.ctx, w.close = chromedp.NewContext(parent, append(options, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			w.faults.Store(cmp.Or(e.ExceptionDetails.Exception, &runtime.RemoteObject{Description: e.ExceptionDetails.Text}).Description, true)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				w.faults.Store(e.Entry.Text, true)
			}
		}
	}))...)
	return w
}

func (w *window) open(t testing.TB, address string) *Tab {
	t.Helper()
	t.Cleanup(func() {
		for fault := range w.faults.Range {
			t.Errorf("the page reported: %s", fault)
		}
	})
	p := &Tab{w.ctx, t}
	p.Look(Desktop, "light")
	_, err := chromedp.Call(w.ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	p.must(err)
	p.Do(chromedp.Navigate(address))
	return p
}

// clear leaves the page, so that it stops calling its server, and forgets its cookies.
func (w *window) clear() error {
	ctx, cancel := context.WithTimeout(w.ctx, *patience)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate(shared.blank)); err != nil {
		return err
	}
	_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	w.faults.Clear()
	return err
}
