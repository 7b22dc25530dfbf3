package browser

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"errand/tools"
	"errand/tools/files"
	"errand/tools/guard"
)

// reading assesses a call on the open page, or in a plan on the page that an earlier step will open.
func (b *Browser) reading(env *tools.Env, verb string) tools.Assessment {
	var here site
	if env.Page != "" {
		here = site{env.Page, b.guard.PrivateHost(env.Page)}
	} else if s := b.session(env.Task); s != nil {
		here = s.traffic.site()
	}
	return guard.Reading(prefix+verb, cmp.Or(here.host, tools.Unknown), here.private)
}

func (b *Browser) assessOpen(ctx context.Context, env *tools.Env, in openIn) (tools.Assessment, error) {
	a, err := b.guard.Assess(ctx, openName, in.URL)
	if s := b.session(env.Task); s != nil && err == nil {
		s.traffic.locked(func() { a = guard.Reading(openName, a.Targets[0], a.Private != "" || s.traffic.typed) })
	}
	if err == nil {
		a.Opens = a.Targets[0]
	}
	return a, err
}

func (b *Browser) assessRead(_ context.Context, env *tools.Env, _ readIn) (tools.Assessment, error) {
	a := b.reading(env, "read")
	a.Sends = nil
	return a, nil
}

func assessUse[In any](b *Browser, verb string) func(context.Context, *tools.Env, In) (tools.Assessment, error) {
	return func(_ context.Context, env *tools.Env, _ In) (tools.Assessment, error) {
		a := b.reading(env, verb)
		a.Irreversible = "what a site does with it cannot be taken back"
		return a, nil
	}
}

func (b *Browser) assessScreenshot(_ context.Context, env *tools.Env, in screenshotIn) (tools.Assessment, error) {
	if !strings.EqualFold(path.Ext(in.Path), ".png") && !strings.HasSuffix(in.Path, tools.Unknown) {
		return tools.Assessment{}, fmt.Errorf("the path %q must end in .png", in.Path)
	}
	a, err := files.AssessWrite(env, in.Path)
	a.Needs = append(a.Needs, b.reading(env, "screenshot").Needs...)
	return a, err
}
