package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
	"errand/store"
)

// Me is the caller's account, and what this request's token or session may do.
type Me struct {
	accounts.User
	EffectiveTimezone string `json:"effective_timezone" doc:"The user's zone, or the server's"`
	Token             string `json:"token,omitempty" doc:"The name of the token in use"`
	CanApprove        bool   `json:"can_approve"`
}

// ProfileChange holds the fields that users set for themselves. Those left out stay as they are.
type ProfileChange struct {
	Timezone  *string        `json:"timezone,omitempty" maxLength:"100" doc:"An IANA name; empty for the server's"`
	Location  *string        `json:"location,omitempty" maxLength:"200"`
	WorkStart *string        `json:"work_start,omitempty" maxLength:"20" example:"09:00"`
	WorkEnd   *string        `json:"work_end,omitempty" maxLength:"20" example:"17:00"`
	WorkDays  *[]string      `json:"work_days,omitempty" uniqueItems:"true" doc:"Of mon, tue, wed, thu, fri, sat and sun"`
	Approve   *store.Approve `json:"approve,omitempty" doc:"What the user's tasks approve in advance by default"`
	Password  *string        `json:"password,omitempty" doc:"Empty removes it"`
}

// edit returns the change as a function, if the caller may make it.
func (in *ProfileChange) edit(c *Caller) (edit func(*store.User), err error) {
	var hash string
	if in.Password != nil {
		if err = c.needLasting(); err == nil {
			hash, err = accounts.HashPassword(*in.Password)
		}
	} else if in.Approve != nil {
		err = c.NeedUnlimited()
	}
	return func(u *store.User) {
		patch(&u.Timezone, in.Timezone)
		patch(&u.Location, in.Location)
		patch(&u.WorkStart, in.WorkStart)
		patch(&u.WorkEnd, in.WorkEnd)
		patch(&u.WorkDays, in.WorkDays)
		patch(&u.Approve, in.Approve)
		if in.Password != nil {
			u.Password = hash
		}
	}, err
}

func meRoutes(api huma.API, dir *accounts.Directory) {
	me := func(ctx context.Context, _ *none) (*reply[Me], error) {
		c := caller(ctx)
		u := dir.View().User(c.Name)
		if u == nil {
			return nil, store.Missing("user", c.Name)
		}
		return respond(Me{*u, u.Zone.String(), c.Who().Token, c.Credential.CanApprove}, nil)
	}
	handle(api, "GET /api/me", "Get my account", me)

	handle(api, "PATCH /api/me", "Change my account", func(ctx context.Context, in *struct{ Body ProfileChange }) (*reply[Me], error) {
		c := caller(ctx)
		edit, err := in.Body.edit(c)
		if err == nil {
			err = dir.UpdateUser(ctx, c.Name, c.Credential, edit)
		}
		if err != nil {
			return nil, err
		}
		return me(ctx, nil)
	})
}
