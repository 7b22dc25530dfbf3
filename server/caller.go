package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/permissions"
	"errand/permissions/accounts"
	"errand/store"
)

const (
	sessionCookie   = "errand_session"
	traceparentSize = 55 // in version 00 of W3C Trace Context
)

// Caller is who sent a request.
type Caller struct {
	*accounts.User
	// Credential is their token or session.
	Credential *accounts.Credential

	policy      *permissions.Policy
	body        io.ReadCloser
	traceparent string
}

type callerKey struct{}

// caller returns who sent the request. It is nil only on open routes.
func caller(ctx context.Context) *Caller {
	c, _ := ctx.Value(callerKey{}).(*Caller)
	return c
}

// Who is the caller as the rules see them.
func (c *Caller) Who() permissions.Who {
	if c.Credential.Kind == store.SessionToken {
		return permissions.Who{User: c.Name}
	}
	return permissions.Who{User: c.Name, Token: c.Credential.Name}
}

// IsAdmin reports whether the caller has the admin role.
func (c *Caller) IsAdmin() bool { return c.Role == store.Admin }

// Workspace returns a workspace that the caller may use. Any other is a 404.
func (c *Caller) Workspace(name string) (*accounts.Workspace, error) {
	return c.policy.Accounts.View().Resolve(c.Name, name)
}

// may holds what the caller does directly to the rules. Whoever may answer an ask rule has done so by calling.
func (c *Caller) may(workspace, action, resource string) error {
	v := c.policy.Decide(c.Who(), workspace, action, resource)
	if v.Effect == permissions.Allow || v.Effect == permissions.Ask && c.Credential.CanApprove {
		return nil
	}
	return huma.Error403Forbidden(v.Reason)
}

// NeedApprover refuses a token that may not approve.
func (c *Caller) NeedApprover() error {
	if !c.Credential.CanApprove {
		return huma.Error403Forbidden(fmt.Sprintf("the token %q was made without can_approve; sign in, or use a token that has it", c.Credential.Name))
	}
	return nil
}

// NeedUnlimited refuses a token that has less than its owner. It guards what could win the rest back.
func (c *Caller) NeedUnlimited() error {
	if c.policy.Narrowed(c.Who()) {
		return huma.Error403Forbidden(fmt.Sprintf("the token %q has rules of its own, so it cannot change accounts, rules or settings; sign in to do that", c.Credential.Name))
	}
	return c.NeedApprover()
}

// needLasting also refuses a token that expires. It guards passwords and links, which would outlive it.
func (c *Caller) needLasting() error {
	if c.Who().Token != "" && !c.Credential.Expires.IsZero() {
		return huma.Error403Forbidden(fmt.Sprintf("the token %q expires, so it cannot set a password or make a sign-in link; sign in to do that", c.Credential.Name))
	}
	return c.NeedUnlimited()
}

// largeBody returns the request's body with another limit than Config.MaxRequest, for an upload.
func (c *Caller) largeBody(limit int64) io.ReadCloser { return http.MaxBytesReader(nil, c.body, limit) }

// enter returns the request's context, which carries the caller and ends when their credential does.
func (c *Caller) enter(parent context.Context) (ctx context.Context, leave func()) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(c.Credential.Live, cancel)
	if c.NeedUnlimited() != nil {
		ctx = agent.Confine(ctx, c.Credential.Name)
	}
	return context.WithValue(ctx, callerKey{}, c), func() { stop(); cancel() }
}

func (s *Server) authenticate(r *http.Request) (*Caller, error) {
	c, view := &Caller{policy: s.policy, body: r.Body}, s.policy.Accounts.View()
	if trace := r.Header.Get("Traceparent"); len(trace) == traceparentSize {
		c.traceparent = trace
	}
	// Another scheme may be a reverse proxy's own, so it does not rule out the cookie.
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		if c.User, c.Credential = view.Authenticate(store.APIToken, strings.TrimSpace(secret)); c.User == nil {
			return nil, huma.Error401Unauthorized("the token is wrong, was revoked or has expired")
		}
		return c, nil
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		if c.User, c.Credential = view.Authenticate(store.SessionToken, cookie.Value); c.User != nil {
			return c, s.checkOrigin(r)
		}
	}
	return nil, huma.Error401Unauthorized("sign in, or send the header Authorization: Bearer TOKEN")
}
