package browser

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"errand/tools"
	"errand/tools/guard"
)

var (
	//go:embed aim.js
	aimJS string
	//go:embed fill.js
	fillJS string
)

// view is a page as it is now.
type view struct {
	URL      string    `json:"url"`
	Status   int       `json:"status"`
	Title    string    `json:"title"`
	Text     string    `json:"text"`
	Elements []element `json:"elements"`
	Notes    []string  `json:"notes,omitempty" jsonschema:"dialogs, and what was blocked"`
}

func (s *session) view(ctx context.Context, limit int64) (v view, err error) {
	script := fmt.Sprintf(`({title: document.title, text: (document.body?.innerText ?? "").slice(0, %d)})`, limit+1)
	until(ctx, func() bool { // reading fails while one page gives way to the next
		var frames page.GetFrameTreeResult
		if v, err = chromedp.Run(ctx, chromedp.Evaluate[view](script)); err == nil {
			v.Elements, err = elements(ctx)
		}
		if err == nil {
			frames, err = chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
		}
		if err == nil {
			v.URL = cmp.Or(frames.FrameTree.Frame.UnreachableURL, frames.FrameTree.Frame.URL+frames.FrameTree.Frame.URLFragment)
		}
		return err == nil
	})
	if err != nil {
		return v, tools.Transient(fmt.Errorf("cannot read the page: %w", err))
	}
	if int64(len(v.Text)) > limit {
		return v, fmt.Errorf("the page's text is over the size limit of %d bytes", limit)
	}
	t := s.traffic
	t.locked(func() { v.Status, v.Notes, t.notes = t.status, t.notes, nil })
	return v, nil
}

func (s *session) open(ctx context.Context, u *url.URL) error {
	t := s.traffic
	var status int
	var stopped error
	t.open(ctx, u)
	result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: u.String()})
	if err != nil {
		return tools.Transient(fmt.Errorf("cannot open %s: %w", u, err))
	}
	t.settle(ctx)
	t.locked(func() { status, stopped = t.status, t.stopped })
	switch {
	case stopped != nil && (result.ErrorText != "" || status >= http.StatusBadRequest):
		return stopped
	case result.IsDownload:
		return fmt.Errorf("%s is a file to download, not a page; read it with web_fetch", u)
	case status >= http.StatusBadRequest:
		return guard.Status(&http.Response{StatusCode: status, Request: &http.Request{URL: u}, Body: http.NoBody}, false)
	case result.ErrorText != "":
		return fmt.Errorf("cannot open %s: %s", u, result.ErrorText)
	}
	return nil
}

// readied is what aim.js and fill.js return.
type readied struct {
	X       *float64 `json:"x"`
	Y       *float64 `json:"y"`
	Keys    bool     `json:"keys"`
	Problem string   `json:"problem"`
}

func run(ctx context.Context, e element, script string, args ...any) (r readied, err error) {
	node, err := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: e.node})
	if err != nil {
		return r, tools.NeverBegan(fmt.Errorf("%q has left the page: %w", e.ID, err))
	}
	on := func(p *runtime.CallFunctionOnParams) { p.ObjectID = node.Object.ObjectID }
	if r, err = chromedp.Run(ctx, chromedp.CallFunctionOn[readied](strings.TrimSpace(script), on, args...)); err != nil {
		return r, uncertain(err)
	} else if r.Problem != "" {
		return r, fmt.Errorf("cannot use %q: %.1000s", e.ID, r.Problem)
	}
	return r, nil
}

// uncertain marks a failure after the page may have been touched.
func uncertain(err error) error {
	if err == nil {
		return nil
	}
	return tools.Transient(fmt.Errorf("the browser failed part of the way: %w", err))
}

func click(ctx context.Context, e element) error {
	at, err := run(ctx, e, aimJS)
	if err != nil {
		return err
	}
	if at.X == nil || at.Y == nil {
		_, err = run(ctx, e, `function () { this.click(); return {} }`)
		return err
	}
	return uncertain(chromedp.Do(ctx, chromedp.MouseClickXY(*at.X, *at.Y)))
}

func fill(ctx context.Context, e element, text string, submit bool) error {
	field, err := run(ctx, e, fillJS, text)
	if err != nil {
		return err
	}
	// Inserted, not pressed: a line break or a tab in the text must not submit the form or leave the field.
	if field.Keys {
		_, err = chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
	}
	if err == nil && submit {
		err = chromedp.Do(ctx, chromedp.KeyEvent("\r"))
	}
	return uncertain(err)
}
