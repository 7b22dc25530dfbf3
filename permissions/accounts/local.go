package accounts

import (
	"context"
	"errors"
	"slices"

	"errand/store"
)

// LocalTokenName names the token that commands on the server's own machine use.
const LocalTokenName = "local commands"

// LocalToken makes that token in place of the last, and returns its secret. It is the first user's, or if they are
// no longer an admin, another admin's.
func (d *Directory) LocalToken(ctx context.Context) (string, error) {
	v := d.View()
	users := append([]*User{v.User(FirstUser)}, v.Users()...)
	i := slices.IndexFunc(users, func(u *User) bool { return u != nil && u.Role == store.Admin })
	if i < 0 {
		return "", errors.New("the database has no admin; start with ERRAND_TOKEN set to make one")
	}
	secret := newToken()
	return secret, d.install(ctx, store.Token{User: users[i].Name, Name: LocalTokenName, CanApprove: true}, store.APIToken, secret, true)
}
