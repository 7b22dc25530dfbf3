package accounts

import (
	"cmp"
	"context"
	"strings"

	"errand/store"
)

// Group is a set of users and other groups.
type Group struct {
	Name    string   `json:"name"`
	Members []string `json:"members" doc:"User names, and group:NAME"`
}

// subjects turns the members of parent, as people write them, into subjects.
func (v *View) subjects(parent string, members []string) ([]string, error) {
	above := v.within(parent)
	var list []string
	for _, m := range members {
		group, isGroup := strings.CutPrefix(m, "group:")
		user := strings.TrimPrefix(m, "user:")
		switch {
		case isGroup && above[m]:
			return nil, Invalid("%s cannot be a member of %s: it would contain itself", m, parent)
		case isGroup && v.Group(group) != nil:
			list = append(list, m)
		case v.User(user) != nil:
			list = append(list, "user:"+user)
		default:
			return nil, Invalid("there is no %q: a member is a user's name, or group:NAME", m)
		}
	}
	return list, nil
}

// AddGroup creates a group.
func (d *Directory) AddGroup(ctx context.Context, name string, members []string) error {
	return d.change(ctx, func(ctx context.Context, v *View) error {
		subjects, err := v.subjects("group:"+name, members)
		if err = cmp.Or(checkName("group", name), err); err != nil {
			return err
		}
		return d.db.AddGroup(ctx, name, subjects)
	})
}

// SetGroupMembers replaces a group's members.
func (d *Directory) SetGroupMembers(ctx context.Context, name string, members []string) error {
	return d.change(ctx, func(ctx context.Context, v *View) error {
		if v.Group(name) == nil {
			return store.Missing("group", name)
		}
		return d.setMembers(ctx, v, "group:"+name, members)
	})
}

func (d *Directory) setMembers(ctx context.Context, v *View, parent string, members []string) error {
	subjects, err := v.subjects(parent, members)
	if err != nil {
		return err
	}
	return d.db.SetMembers(ctx, parent, subjects)
}

// DeleteGroup removes a group and its rules.
func (d *Directory) DeleteGroup(ctx context.Context, name string) error {
	return d.remove(ctx, func(ctx context.Context, _ *View) error { return d.db.DeleteGroup(ctx, name) })
}
