package drive

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"errand/internal/testenv"
)

var shots = flag.String("shots", "", "a folder for screenshots of every inspected screen, on a light desktop and a dark phone")

// Size is a screen's.
type Size struct {
	Name          string
	Width, Height int64
}

// The sizes that every screen is checked at.
var (
	Desktop = Size{"desktop", 1280, 860}
	Phone   = Size{"phone", 390, 844}
)

// Look sets the size of the screen, and the scheme: light or dark.
func (p *Tab) Look(size Size, scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.Context, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: size.Width, Height: size.Height, DeviceScaleFactor: 1,
	})
	p.must(err)
	_, err = chromedp.Call(p.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		// With no GPU, a spinner keeps a core busy.
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	p.must(err)
}

// The rules of axe-core that can find something serious, and those of them that a narrow or dark screen can newly break.
const (
	serious = `axe._audit.rules.filter((r) => r.enabled && !r.tags.includes("experimental") && !["minor", "moderate"].includes(r.impact)).map((r) => r.id)`
	visual  = `["color-contrast", "link-in-text-block", "scrollable-region-focusable", "button-name", "link-name"]`
)

// inspection lists what some rules find, and any box that scrolls sideways and should not.
const inspection = `axe.run({runOnly: %s, resultTypes: ["violations"], preload: false, selectors: false}).then(({violations}) => [
	...violations.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html.slice(0, 200) + " " + n.failureSummary)),
	...[...document.querySelectorAll("html, main, .scroller, dialog")].filter((box) => box.scrollWidth > box.clientWidth + 1)
		.map((box) => "too wide: " + box.tagName + "." + box.className),
])`

// Inspect checks what is on the screen, on a light desktop and a dark phone.
func (p *Tab) Inspect(name string) {
	p.t.Helper()
	if !Eval[bool](p, `"axe" in window`) {
		axe, err := os.ReadFile(filepath.Join(testenv.Root(), "web", "node_modules", "axe-core", "axe.min.js"))
		if err != nil {
			testenv.Missing(p.t, "axe-core, from npm install in web/")
		}
		Eval[bool](p, string(axe)+";true")
	}
	for _, look := range []struct {
		size          Size
		scheme, rules string
	}{{Phone, "dark", visual}, {Desktop, "light", serious}} {
		p.Look(look.size, look.scheme)
		for _, fault := range Eval[[]string](p, fmt.Sprintf(inspection, look.rules)) {
			p.t.Errorf("%s, on a %s %s: %s", name, look.scheme, look.size.Name, fault)
		}
		if *shots != "" {
			picture, err := chromedp.Run(p.Context, chromedp.CaptureScreenshot())
			p.must(err)
			p.must(os.WriteFile(filepath.Join(*shots, name+"."+look.size.Name+"."+look.scheme+".png"), picture, 0o644))
		}
	}
}
