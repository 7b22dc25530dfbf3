package drive

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"errand/internal/testenv"
)

var shots = flag.String("shots", "", "a folder for screenshots of every inspected screen, at both sizes, light and dark")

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
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.must(err)
}

// inspection lists what axe-core finds serious, and any box that scrolls sideways and should not.
const inspection = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => [
	...violations.filter((v) => ["serious", "critical"].includes(v.impact))
		.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html.slice(0, 200) + " " + n.failureSummary)),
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
		size    Size
		scheme  string
		checked bool
	}{{Desktop, "dark", false}, {Phone, "light", false}, {Phone, "dark", true}, {Desktop, "light", true}} {
		if !look.checked && *shots == "" {
			continue
		}
		p.Look(look.size, look.scheme)
		for _, fault := range Eval[[]string](p, inspection) {
			p.t.Errorf("%s, on a %s %s: %s", name, look.scheme, look.size.Name, fault)
		}
		if *shots != "" {
			picture, err := chromedp.Run(p.Context, chromedp.CaptureScreenshot())
			p.must(err)
			p.must(os.WriteFile(filepath.Join(*shots, name+"."+look.size.Name+"."+look.scheme+".png"), picture, 0o644))
		}
	}
}
