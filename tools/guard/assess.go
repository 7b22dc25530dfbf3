package guard

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"errand/tools"
)

// Target reads the URL of a call that is about to run. It refuses what can never work, and looks nothing up.
func (g *Guard) Target(ctx context.Context, raw string) (*url.URL, error) {
	u, err := ParseURL(raw)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot open %.200q: %w", raw, err)
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("cannot open an address that starts with %s:; use http or https", u.Scheme)
	case u.User != nil:
		return nil, fmt.Errorf("the address for %s holds a user name or password; keep those in a connection", u.Host)
	case tools.IsUnknown(u.Host):
		// Such a call was assessed as having no fixed host, so this host's rules were never asked.
		return nil, fmt.Errorf("cannot open %s: the name is reserved", u.Host)
	}
	return u, g.Check(ctx, Address(u))
}

// Assess declares a call that reads a URL, any part of which may still be tools.Unknown.
func (g *Guard) Assess(ctx context.Context, action, raw string) (tools.Assessment, error) {
	known, _, computed := strings.Cut(strings.TrimSpace(raw), tools.Unknown)
	if computed {
		scheme, rest, ok := strings.Cut(known, "://")
		if !ok || strings.ContainsAny(scheme, "/?#") {
			scheme, rest = "https", strings.TrimLeft(known, "/")
		}
		// Until the host has ended, a reference can lengthen it or turn it into a user name.
		if !strings.ContainsAny(rest, "/?#") && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
			return Reading(action, tools.Unknown, false), nil
		}
		known = scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	u, err := g.Target(ctx, known)
	if err != nil {
		return tools.Assessment{}, err
	}
	return Reading(action, u.Host, g.Private(ctx, Address(u))), nil
}

// Reading is the assessment of a call that sends its arguments to a host and returns what that replies.
func Reading(action, host string, private bool) tools.Assessment {
	a := tools.Assessment{
		Needs: []tools.Need{{Action: action, Resource: host}}, Targets: []string{host}, Sends: []string{host},
		Outside: true, Links: true,
	}
	if private {
		a.Private = tools.From(host)
	}
	return a
}
