package browser

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"

	"errand/tools"
	"errand/tools/files"
)

//go:embed *.md
var docs embed.FS

const (
	prefix   = "browser_"
	openName = prefix + "open"
)

type openIn struct {
	URL string `json:"url"`
}

type readIn struct {
	WaitFor string `json:"wait_for,omitempty" jsonschema:"text that must appear first"`
}

type clickIn struct {
	Element string `json:"element" jsonschema:"its name, such as Send or button Send"`
}

type typeIn struct {
	Element string `json:"element" jsonschema:"the field's label"`
	Text    string `json:"text"`
	Submit  bool   `json:"submit,omitempty" jsonschema:"then press Enter"`
}

type screenshotIn struct {
	Path string `json:"path" jsonschema:"ends in .png"`
}

func (b *Browser) info(verb string, effect tools.Effect) tools.Info {
	doc, _ := docs.ReadFile(verb + ".md") // embedded
	return tools.Info{
		Name: prefix + verb, Version: 1, Description: string(doc), Effect: effect, Keeps: true,
		Unavailable: func(context.Context, *tools.Env) string {
			if _, err := b.find(); err != nil {
				return err.Error()
			}
			return ""
		},
	}
}

// Tools returns the definitions.
func (b *Browser) Tools() []*tools.Tool {
	return []*tools.Tool{
		// Opening changes the task's one tab. As a write, it runs in written order with the steps that use the page.
		tools.Define(tools.Spec[openIn, view]{Info: b.info("open", tools.Idempotent), Assess: b.assessOpen, Run: b.open}),
		tools.Define(tools.Spec[readIn, view]{Info: b.info("read", tools.Read), Assess: b.assessRead, Run: b.read}),
		tools.Define(tools.Spec[clickIn, view]{Info: b.info("click", tools.Once), Assess: assessUse[clickIn](b, "click"), Run: b.click}),
		tools.Define(tools.Spec[typeIn, view]{Info: b.info("type", tools.Once), Assess: assessUse[typeIn](b, "type"), Run: b.fill}),
		tools.Define(tools.Spec[screenshotIn, files.Written]{Info: b.info("screenshot", tools.Idempotent), Assess: b.assessScreenshot, Run: b.screenshot}),
	}
}

func (b *Browser) open(ctx context.Context, call *tools.Call, in openIn) (v view, err error) {
	u, err := b.guard.Target(ctx, in.URL)
	if err != nil {
		return v, err
	}
	s, err := b.ensure(call.Env)
	if err != nil {
		return v, err
	}
	err = s.during(ctx, call, func(ctx context.Context, s *session) (err error) {
		if err = s.open(ctx, u); err == nil {
			v, err = s.view(ctx, call.MaxValue)
		}
		return err
	})
	return v, err
}

func (b *Browser) read(ctx context.Context, call *tools.Call, in readIn) (v view, err error) {
	err = b.onPage(ctx, call, func(ctx context.Context, s *session) (err error) {
		until(ctx, func() bool {
			v, err = s.view(ctx, call.MaxValue)
			return err != nil || strings.Contains(v.Text, in.WaitFor)
		})
		if err == nil && !strings.Contains(v.Text, in.WaitFor) {
			return tools.Transient(fmt.Errorf("%q did not appear on the page within %s", in.WaitFor, patience))
		}
		return err
	})
	return v, err
}

func (b *Browser) click(ctx context.Context, call *tools.Call, in clickIn) (view, error) {
	return b.use(ctx, call, in.Element, false, click)
}

func (b *Browser) fill(ctx context.Context, call *tools.Call, in typeIn) (view, error) {
	return b.use(ctx, call, in.Element, true, func(ctx context.Context, e element) error { return fill(ctx, e, in.Text, in.Submit) })
}

// use acts on an element. If the page then tries to go where it may not, that is a note and no failure:
// a failure could have the call run again, and a form sent twice.
func (b *Browser) use(ctx context.Context, call *tools.Call, name string, field bool, act func(context.Context, element) error) (v view, err error) {
	err = b.onPage(ctx, call, func(ctx context.Context, s *session) error {
		approved := s.traffic.site().host
		e, err := locate(ctx, name, field)
		if err != nil {
			return err
		}
		if s.traffic.site().host != approved {
			return errors.New("the page has left " + approved + " by itself; read it again")
		}
		s.traffic.locked(func() { s.traffic.typed = s.traffic.typed || field })
		if err := act(ctx, e); err != nil {
			return err
		}
		s.traffic.settle(ctx)
		v, err = s.view(ctx, call.MaxValue)
		return uncertain(err)
	})
	return v, err
}

func (b *Browser) screenshot(ctx context.Context, call *tools.Call, in screenshotIn) (files.Written, error) {
	var picture []byte
	err := b.onPage(ctx, call, func(ctx context.Context, _ *session) (err error) {
		picture, err = chromedp.Run(ctx, chromedp.CaptureScreenshot())
		return err
	})
	if err != nil {
		return files.Written{}, err
	}
	return b.files.Write(ctx, call, in.Path, picture)
}
