package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"errand/permissions/accounts"
	"errand/store"
)

// browser gives a handler the request itself.
type browser struct{ echo echo.Context }

func (b *browser) Resolve(ctx huma.Context) []error {
	b.echo = humaecho.UnwrapV4(ctx)
	return nil
}

type signIn struct {
	browser
	Body struct {
		Code     string `json:"code,omitempty" doc:"From a sign-in link"`
		Name     string `json:"name,omitempty" maxLength:"100"`
		Password string `json:"password,omitempty"`
	}
}

func (s *Server) signInRoutes() {
	dir, failures := s.policy.Accounts, &throttle{}

	handle(s.api, "POST /signin", "Sign in", func(ctx context.Context, in *signIn) (*none, error) {
		if err := s.checkOrigin(in.echo.Request()); err != nil {
			return nil, err
		}
		from, name := network(in.echo.RealIP()), strings.ToLower(strings.TrimSpace(in.Body.Name))
		keys := []string{"password from " + from, "password of " + name}
		try := func() (string, error) { return dir.SignIn(ctx, name, in.Body.Password) }
		if in.Body.Code != "" {
			// Counted apart, so that guessing at someone's password cannot keep them from using a link.
			keys, try = []string{"link from " + from}, func() (string, error) { return dir.Redeem(ctx, in.Body.Code) }
		}
		if err := failures.take(keys); err != nil {
			return nil, err
		}
		secret, err := try()
		if !errors.Is(err, accounts.ErrSignIn) {
			failures.giveBack(keys)
		}
		if err == nil {
			s.setSession(in.echo, secret, int(accounts.SessionLife.Seconds()))
		}
		return nil, err
	}, s.public)

	handle(s.api, "POST /signout", "Sign out", func(ctx context.Context, in *browser) (*none, error) {
		s.setSession(in.echo, "", -1)
		if c := caller(ctx).Credential; c.Kind == store.SessionToken {
			return nil, dir.Revoke(ctx, c)
		}
		return nil, nil
	})
}

func (s *Server) setSession(c echo.Context, secret string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: sessionCookie, Value: secret, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: s.overTLS(c),
	})
}
