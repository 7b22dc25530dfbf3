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
	if token = strings.TrimSpace(token); token == "" && len(v.users) == 0 {
		made = newToken()
		token = made
	}
	if token == "" || v.credentials[digest(token)] != nil {
		return "", nil
	}
	// Client commands read the same variable, so a shell may still export a token that has been revoked since.
	if len(v.users) > 0 && madeByErrand(token) {
		slog.Warn("ERRAND_TOKEN is ignored, as it has been revoked or is another server's; unset it, or set a value of your own")
		return "", nil
	}
	// Nodes of a cluster start together, so a failure is fine if another node has done the work.
	if v.User(FirstUser) == nil {
		err := d.AddUser(ctx, store.User{Name: FirstUser, Role: store.Admin})
		if err != nil && (d.Reload(ctx) != nil || d.View().User(FirstUser) == nil) {
			return "", err
		}
		if err != nil && made != "" {
			return "", nil
		}
	}
	return made, d.install(ctx, store.Token{User: FirstUser, Name: FirstToken, CanApprove: true}, store.APIToken, token, true)
}
