// Package drive uses Errand's page in Chromium as a person would: by the words that are on the screen.
package drive

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"errand/internal/testenv"
)

// shared is the one Chromium of a test binary.
var shared struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
	// blank is an empty page on the same site as every server. At about:blank a tab would lose its renderer.
	blank string
}

func browser(t testing.TB) context.Context {
	t.Helper()
	program := testenv.Program(t, "chromium")
	shared.once.Do(func() {
		// Chromium is killed, not asked to quit, so it leaves its temporary files behind.
		scratch, err := os.MkdirTemp("", "errand")
		if shared.err = err; err != nil {
			return
		}
		allocator, free := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Env("TMPDIR="+scratch, "LANG=en_US.UTF-8"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start its sandbox as root
			chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			// Each profile's window would draw its own address bar and menus in renderers, which costs more than the page.
			chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,"+
				"WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,OriginKeyedProcessesByDefault"),
			chromedp.Flag("process-per-site", true), // a profile keeps one warm renderer
			// Without a screen, Chromium takes itself for a device with no mouse.
			chromedp.Flag("blink-settings", "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"),
		)...)
		shared.ctx, _ = chromedp.NewContext(allocator) // it ends with the allocator
		blank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/html") }))
		shared.blank = blank.URL
		shared.stop = func() {
			free()
			blank.Close()
			os.RemoveAll(scratch)
		}
		shared.err = chromedp.Do(shared.ctx)
	})
	if shared.err != nil {
		t.Fatalf("start Chromium: %v", shared.err)
	}
	return shared.ctx
}

// Main runs a package's tests, and then closes Chromium.
func Main(run func() int) int {
	defer func() {
		if shared.stop != nil {
			shared.stop()
		}
	}()
	return run()
}
