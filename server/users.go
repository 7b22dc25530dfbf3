package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
	"errand/store"
)

// UserChange holds the fields of a user that an admin sets. Those left out stay as they are.
type UserChange struct {
	Role        *string `json:"role,omitempty" enum:"admin,member,viewer"`
	MaxRunning  *int64  `json:"max_running,omitempty" minimum:"0" doc:"Tasks running at once; 0 is no cap"`
	DailyTokens *int64  `json:"daily_tokens,omitempty" minimum:"0" doc:"Model tokens a day; 0 is no cap"`
	ProfileChange
}

// edit returns the change as a function, if the caller may make it.
func (in *UserChange) edit(c *Caller) (func(*store.User), error) {
	profile, err := in.ProfileChange.edit(c)
	return func(u *store.User) {
		profile(u)
		patch(&u.Role, in.Role)
		patch(&u.MaxRunning, in.MaxRunning)
		patch(&u.DailyTokens, in.DailyTokens)
	}, err
}

// NewUser is a user to add. The role defaults to member.
type NewUser struct {
	Name string `json:"name"`
	UserChange
}

func userRoutes(api huma.API, dir *accounts.Directory) {
	user := func(name string, err error) (*reply[*accounts.User], error) {
		if err != nil {
			return nil, err
		}
		return found(dir.View().User(name), "user", name)
	}

	handle(api, "GET /api/users", "List users", func(_ context.Context, in *Paging) (*reply[List[*accounts.User]], error) {
		return paged(dir.View().Users(), *in, func(u *accounts.User) string { return u.Name }), nil
	}, adminOnly)

	handle(api, "POST /api/users", "Add a user", func(ctx context.Context, in *struct{ Body NewUser }) (*reply[*accounts.User], error) {
		edit, err := in.Body.edit(caller(ctx))
		if err != nil {
			return nil, err
		}
		u := store.User{Name: in.Body.Name, Role: store.Member}
		edit(&u)
		return user(u.Name, dir.AddUser(ctx, u))
	}, adminOnly, created)

	handle(api, "GET /api/users/{name}", "Get a user", func(_ context.Context, in *ByName) (*reply[*accounts.User], error) {
		return user(in.Name, nil)
	}, adminOnly)

	handle(api, "PATCH /api/users/{name}", "Change a user", func(ctx context.Context, in *struct {
		ByName
		Body UserChange
	}) (*reply[*accounts.User], error) {
		edit, err := in.Body.edit(caller(ctx))
		if err != nil {
			return nil, err
		}
		return user(in.Name, dir.UpdateUser(ctx, in.Name, caller(ctx).Credential, edit))
	}, adminOnly)

	handle(api, "DELETE /api/users/{name}", "Delete a user", func(ctx context.Context, in *ByName) (*none, error) {
		return nil, dir.DeleteUser(ctx, in.Name)
	}, adminOnly)
}
