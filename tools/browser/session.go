package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"errand/tools"
	"errand/tools/guard"
)

// session is one Chromium, and the proxy that is its only way out.
type session struct {
	tab     context.Context // ends when the browser does
	close   func()
	wait    func()
	traffic *traffic
	idle    *time.Timer
	turn    chan struct{} // held by the call that is driving the tab
	started bool
}

func options(program, proxy, scratch string, zone *time.Location) []chromedp.ExecAllocatorOption {
	opts := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(1280, 900), chromedp.DisableGPU, chromedp.NoInheritEnv,
		chromedp.ProxyServer("http://"+proxy), chromedp.Env("TMPDIR="+scratch),
	)
	for _, name := range []string{"PATH", "HOME", "LANG"} {
		if value, set := os.LookupEnv(name); set {
			opts = append(opts, chromedp.Env(name+"="+value))
		}
	}
	if zone != time.Local {
		opts = append(opts, chromedp.Env("TZ="+zone.String()))
	}
	for name, value := range map[string]any{
		"no-sandbox": os.Geteuid() == 0, // Chromium does not start its sandbox as root
		// Left alone, Chromium goes around a proxy for loopback addresses, name lookups, WebRTC and QUIC.
		"proxy-bypass-list":               "<-loopback>",
		"host-resolver-rules":             "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"webrtc-ip-handling-policy":       "disable_non_proxied_udp",
		"force-webrtc-ip-handling-policy": "disable_non_proxied_udp",
		"disable-quic":                    true,
		"disable-background-networking":   true,
		"disable-component-update":        true,
		"block-new-web-contents":          true,
		"deny-permission-prompts":         true,
		"disable-features": strings.Join([]string{
			"AutofillServerCommunication", "BackForwardCache", "HttpsUpgrades", "MediaRouter", "OptimizationHints",
			"Prerender2", "Translate", "WebRtcHideLocalIpsWithMdns",
		}, ","),
	} {
		opts = append(opts, chromedp.Flag(name, value))
	}
	return opts
}

func newSession(g *guard.Guard, program string, zone *time.Location) (*session, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the browser's proxy: %w", err)
	}
	// Chromium is killed, not asked to quit, so it leaves its temporary files behind.
	scratch, err := os.MkdirTemp("", "errand")
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	life, end := context.WithCancel(context.Background())
	allocator, free := chromedp.NewExecAllocator(life, options(program, l.Addr().String(), scratch, zone)...)
	tab, _ := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {})) // it ends with life
	s := &session{tab: tab, close: end, traffic: newTraffic(g), idle: time.AfterFunc(maxIdle, end), turn: make(chan struct{}, 1)}
	s.wait = func() {
		(&guard.Proxy{Guard: g, Allow: s.traffic.proxy, Failed: s.traffic.fail}).Serve(tab, l)
		s.turn <- struct{}{} // a call may still be starting Chromium
		s.idle.Stop()
		end()
		free()
		os.RemoveAll(scratch)
	}
	return s, nil
}

// during gives a call the tab. What the page does meanwhile is held to that call's rules.
func (s *session) during(ctx context.Context, call *tools.Call, fn func(context.Context, *session) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-s.tab.Done():
		return errNoPage
	case <-ctx.Done():
		return tools.NeverBegan(ctx.Err())
	}
	s.idle.Stop()
	defer s.idle.Reset(maxIdle)
	// Nothing else is sure to stop a page that hangs, or one that is in the middle of what was cancelled.
	defer context.AfterFunc(ctx, s.close)()
	if !s.started {
		if err := s.start(); err != nil {
			s.close()
			return fmt.Errorf("cannot start the browser: %w", err)
		}
		s.started = true
	}
	s.traffic.begin(call)
	defer s.traffic.begin(nil)
	err := fn(s.tab, s)
	if err != nil && ctx.Err() != nil {
		return tools.Transient(ctx.Err())
	}
	return err
}

func (s *session) start() error {
	if err := chromedp.Listen(s.tab, s.onEvent); err != nil {
		return err
	}
	c := chromedp.FromContext(s.tab)
	s.traffic.main = cdp.FrameID(c.Target.TargetID)
	// At the level of the browser this also catches the requests of workers and of other sites' frames.
	paused := chromedp.BrowserEvents(s.tab, fetch.RequestPaused)
	go func() {
		for ev, err := range paused {
			if err == nil {
				go s.answer(ev)
			}
		}
	}()
	if _, err := chromedp.CallBrowser(s.tab, fetch.Enable, fetch.EnableParams{}); err != nil {
		return err
	}
	_, err := chromedp.CallBrowser(s.tab, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny})
	return err
}

// answer lets a request go on or drops it. Either fails only if the request has gone meanwhile.
func (s *session) answer(ev fetch.EventRequestPaused) {
	navigation := ev.ResourceType == network.ResourceTypeDocument && ev.FrameID == s.traffic.main
	if s.traffic.admit(s.tab, ev.Request.URL, navigation) {
		_, _ = chromedp.CallBrowser(s.tab, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: ev.RequestID})
		return
	}
	// Unlike the other reasons, this one leaves the present page in place.
	_, _ = chromedp.CallBrowser(s.tab, fetch.FailRequest, fetch.FailRequestParams{RequestID: ev.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (s *session) onEvent(ev any) {
	if dialog, ok := ev.(*page.EventJavascriptDialogOpening); ok {
		go func() {
			_, _ = chromedp.Call(s.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: dialog.Type != page.DialogTypePrompt})
		}()
	}
	s.traffic.observe(ev)
}
