package guard

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"errand/tools"
)

const maxRedirects = 10

type redirectKey struct{}

// OnRedirect returns a context in which a request may be redirected to other hosts, if visit agrees to each.
func OnRedirect(ctx context.Context, visit func(host string) error) context.Context {
	return context.WithValue(ctx, redirectKey{}, visit)
}

// Visiting is OnRedirect with the call's rules for an action.
func Visiting(ctx context.Context, call *tools.Call, action string) context.Context {
	return OnRedirect(ctx, func(host string) error { return call.Visit(tools.Need{Action: action, Resource: host}) })
}

func (g *Guard) checkRedirect(req *http.Request, via []*http.Request) error {
	ctx, first := req.Context(), via[0]
	from, to := Host(first.URL), Host(req.URL)
	switch {
	case !Reads(first.Method):
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("%s redirects more than %d times", from, maxRedirects)
	case req.URL.Scheme != "http" && req.URL.Scheme != "https":
		return fmt.Errorf("%s redirects to a %s: address; only http and https are followed", from, req.URL.Scheme)
	case g.Private(ctx, Address(req.URL)) && !g.Private(ctx, Address(first.URL)):
		// The call was assessed as reading a public host, so its output would not be treated as private.
		return fmt.Errorf("%s redirects to %s: %w; ask for it directly", from, to, ErrPrivate)
	}
	req.Header.Del("Referer")
	if to != from || first.URL.Scheme == "https" && req.URL.Scheme == "http" {
		// Any header may hold a secret. Go would drop only the well-known ones, and not for a subdomain or another port.
		maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return name != "Accept" })
	}
	if to == from {
		return nil
	}
	visit, ok := ctx.Value(redirectKey{}).(func(string) error)
	if !ok {
		return fmt.Errorf("%s redirects to another host, %s; use that host's address", from, to)
	}
	err := g.Check(ctx, Address(req.URL))
	if err == nil {
		err = visit(to)
	}
	if err != nil {
		return fmt.Errorf("%s redirects to %s: %w", from, to, err)
	}
	return nil
}
