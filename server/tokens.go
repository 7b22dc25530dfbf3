package server

import (
	"cmp"
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
	"errand/store"
)

// NewToken is a token to make.
type NewToken struct {
	Name       string    `json:"name"`
	CanApprove bool      `json:"can_approve,omitempty" doc:"Whether it may answer decisions and approve in advance"`
	Expires    time.Time `json:"expires,omitzero" required:"false" doc:"By default never, or when the token that makes it does"`
}

// MadeToken is the only reply that holds a token's secret.
type MadeToken struct {
	NewToken
	Token string `json:"token"`
}

// SignInLink signs its user in once.
type SignInLink struct {
	URL string `json:"url"`
}

func selfOrAdmin(c *Caller, user string) error {
	if c.Name != user && !c.IsAdmin() {
		return huma.Error403Forbidden("only an admin may do this for another user")
	}
	return nil
}

func tokenRoutes(api huma.API, dir *accounts.Directory) {
	handle(api, "GET /api/users/{name}/tokens", "List tokens", func(ctx context.Context, in *struct {
		ByName
		Paging
	}) (*reply[List[store.Token]], error) {
		_, missing := found(dir.View().User(in.Name), "user", in.Name)
		if err := cmp.Or(selfOrAdmin(caller(ctx), in.Name), missing); err != nil {
			return nil, err
		}
		return paged(dir.View().Tokens(in.Name), in.Paging, func(t store.Token) string { return t.Name }), nil
	})

	handle(api, "POST /api/users/{name}/tokens", "Make a token", func(ctx context.Context, in *struct {
		ByName
		Body NewToken
	}) (*reply[MadeToken], error) {
		c, t := caller(ctx), in.Body
		if err := cmp.Or(selfOrAdmin(c, in.Name), c.NeedUnlimited()); err != nil {
			return nil, err
		}
		if last := c.Credential.Expires; c.Who().Token != "" && !last.IsZero() {
			if t.Expires = cmp.Or(t.Expires, last); t.Expires.After(last) {
				return nil, huma.Error403Forbidden("a token cannot make one that outlives it; choose " + last.Format(time.RFC3339) + " or earlier")
			}
		}
		secret, err := dir.AddToken(ctx, store.Token{User: in.Name, Name: t.Name, CanApprove: t.CanApprove, Expires: t.Expires})
		return respond(MadeToken{t, secret}, err)
	}, created)

	handle(api, "DELETE /api/users/{name}/tokens/{token}", "Revoke a token", func(ctx context.Context, in *struct {
		ByName
		Token string `path:"token" doc:"The token's name"`
	}) (*none, error) {
		c, t := caller(ctx), dir.View().Token(in.Name, in.Token)
		// Any token may revoke itself.
		if err := cmp.Or(selfOrAdmin(c, in.Name), c.NeedUnlimited()); err != nil && t != c.Credential {
			return nil, err
		}
		if t == nil {
			return nil, store.Missing("token", in.Token)
		}
		return nil, dir.Revoke(ctx, t)
	})
}

func linkRoutes(api huma.API, db *store.DB, publicURL string) {
	handle(api, "POST /api/users/{name}/link", "Make a sign-in link", func(ctx context.Context, in *ByName) (*reply[SignInLink], error) {
		c := caller(ctx)
		if err := cmp.Or(selfOrAdmin(c, in.Name), c.needLasting()); err != nil {
			return nil, err
		}
		url, err := accounts.Link(ctx, db, publicURL, in.Name)
		return respond(SignInLink{url}, err)
	}, created)
}
