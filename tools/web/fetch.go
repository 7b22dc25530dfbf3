package web

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/http/cookiejar"

	"errand/tools"
	"errand/tools/guard"
	"errand/tools/web/page"
)

//go:embed fetch.md
var fetchDoc string

const fetchName = "web_fetch"

type fetchIn struct {
	URL   string `json:"url"`
	Whole bool   `json:"whole,omitempty" jsonschema:"keep menus and sidebars too"`
}

type fetchOut struct {
	URL    string `json:"url" jsonschema:"after redirects"`
	Status int    `json:"status"`
	page.Page
}

func (w web) fetchTool() *tools.Tool {
	return tools.Define(tools.Spec[fetchIn, fetchOut]{
		Info: tools.Info{Name: fetchName, Version: 1, Description: fetchDoc, Effect: tools.Read},
		Assess: func(ctx context.Context, _ *tools.Env, in fetchIn) (tools.Assessment, error) {
			return w.guard.Assess(ctx, fetchName, in.URL)
		},
		Run: w.fetch,
	})
}

func (w web) fetch(ctx context.Context, call *tools.Call, in fetchIn) (out fetchOut, err error) {
	u, err := w.guard.Target(ctx, in.URL)
	if err != nil {
		return out, err
	}
	req, err := http.NewRequestWithContext(guard.Visiting(ctx, call, fetchName), http.MethodGet, u.String(), nil)
	if err != nil {
		return out, err
	}
	req.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	// Some sites redirect for ever unless their cookie comes back. The jar lasts for this call.
	client := w.guard.Client()
	client.Jar, _ = cookiejar.New(nil) // never fails
	resp, err := client.Do(req)
	if err != nil {
		return out, guard.WithoutURL(err)
	}
	defer resp.Body.Close()
	if err := guard.Status(resp, false); err != nil {
		return out, err
	}
	body, err := guard.Body(resp, call.MaxValue)
	if err != nil {
		return out, err
	}
	out.URL, out.Status = resp.Request.URL.String(), resp.StatusCode
	out.Page, err = page.Read(ctx, page.Source{
		URL: resp.Request.URL, ContentType: resp.Header.Get("Content-Type"), Body: body, Whole: in.Whole, Limit: call.MaxValue,
	})
	if err != nil {
		return out, fmt.Errorf("cannot read %s: %w", out.URL, err)
	}
	return out, nil
}
