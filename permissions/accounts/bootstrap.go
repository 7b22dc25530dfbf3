package accounts

import (
	"context"
	"log/slog"
	"strings"

	"errand/store"
)

// The first user, and the name of the token that ERRAND_TOKEN sets.
const (
	FirstUser  = "admin"
	FirstToken = "ERRAND_TOKEN"
)

// Bootstrap creates the user admin on the first start and installs token for them, in place of
// the one from an earlier start. On a first start with no token it makes one and returns it.
func (d *Directory) Bootstrap(ctx context.Context, token string) (made string, err error) {
	v := d.View()
	if token = strings.TrimSpace(token); token == "" && len(v.users) > 0 || v.credentials[digest(token)] != nil {
		return "", nil
	}
	// Client commands read the same variable, so a shell may still export a token that has been revoked since.
	if revoked, err := d.db.MadeToken(ctx, digest(token)); err != nil {
		return "", err
	} else if revoked {
		slog.Warn("ERRAND_TOKEN is a token that has been revoked, so it is ignored")
		return "", nil
	}
	// Nodes of a cluster start together, so a failure is fine if another node has done the work.
	if v.User(FirstUser) == nil {
		err := d.AddUser(ctx, store.User{Name: FirstUser, Role: store.Admin})
		if err != nil && (d.Reload(ctx) != nil || d.View().User(FirstUser) == nil) {
			return "", err
		}
		if err != nil && token == "" {
			return "", nil
		}
	}
	first := store.Token{User: FirstUser, Name: FirstToken, CanApprove: true}
	if token == "" {
		return d.makeToken(ctx, first, true)
	}
	return "", d.install(ctx, first, store.APIToken, token, true)
}
