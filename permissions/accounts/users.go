package accounts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"errand/store"
)

// User is an account, with its settings made ready for use.
type User struct {
	store.User
	HasPassword bool `json:"has_password"`
	// Zone is the user's, or the server's.
	Zone *time.Location `json:"-"`
	// Days are WorkDays.
	Days []time.Weekday `json:"-"`
	// In holds user:NAME and each role:, group: and workspace: that the user is in, directly or not.
	In map[string]bool `json:"-"`
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (d *Directory) newUser(record store.User, old *User) *User {
	u := &User{User: record, HasPassword: record.Password != "", Zone: d.cfg.Zone}
	u.WorkStart, u.WorkEnd = cmp.Or(u.WorkStart, "09:00"), cmp.Or(u.WorkEnd, "17:00")
	if len(u.WorkDays) == 0 {
		u.WorkDays = slices.Clone(dayNames[1:6])
	}
	for _, day := range u.WorkDays {
		u.Days = append(u.Days, time.Weekday(slices.Index(dayNames, day)))
	}
	if old != nil && old.Timezone == u.Timezone {
		u.Zone = old.Zone // loading a zone reads a file
	} else if zone, err := time.LoadLocation(u.Timezone); err == nil && u.Timezone != "" {
		u.Zone = zone
	}
	return u
}

func checkUser(u *store.User) error {
	if !slices.Contains([]string{store.Admin, store.Member, store.Viewer}, u.Role) {
		return Invalid("%q is not a role: use admin, member or viewer", u.Role)
	}
	if _, err := time.LoadLocation(u.Timezone); err != nil || u.Timezone == "Local" {
		return Invalid("%q is not a time zone: use an IANA name such as Europe/Brussels", u.Timezone)
	}
	for _, clock := range []*string{&u.WorkStart, &u.WorkEnd} {
		t, err := time.Parse("15:04", *clock)
		if err != nil {
			return Invalid("%q is not a time of day: write it like 09:00 or 17:30", *clock)
		}
		*clock = t.Format("15:04")
	}
	if u.WorkEnd <= u.WorkStart {
		return Invalid("working hours must end after they start, but %s is not after %s", u.WorkEnd, u.WorkStart)
	}
	if len(u.WorkDays) == 0 {
		return Invalid("name at least one working day")
	}
	for _, day := range u.WorkDays {
		if !slices.Contains(dayNames, day) {
			return Invalid("%q is not a working day: use mon, tue, wed, thu, fri, sat or sun", day)
		}
	}
	return nil
}

// AddUser creates a user and their own workspace. The password is a hash from HashPassword, or empty.
func (d *Directory) AddUser(ctx context.Context, u store.User) error {
	u = d.newUser(u, nil).User
	if err := cmp.Or(checkName("user", u.Name), checkUser(&u)); err != nil {
		return err
	}
	return d.change(ctx, func(ctx context.Context, _ *View) error {
		if err := d.makeOwnFolder(u.Name); err != nil {
			return err
		}
		return d.db.AddUser(ctx, u)
	})
}

// UpdateUser edits a user. A new password ends their sessions, except by, which may be nil.
func (d *Directory) UpdateUser(ctx context.Context, name string, by *Credential, edit func(*store.User)) error {
	return d.change(ctx, func(ctx context.Context, v *View) error {
		if v.User(name) == nil {
			return store.Missing("user", name)
		}
		u, keep := v.User(name).User, ""
		edit(&u)
		if err := checkUser(&u); err != nil {
			return err
		}
		if by != nil {
			keep = by.Hash
		}
		return d.db.UpdateUser(ctx, u, keep)
	})
}

// DeleteUser removes a user with all that they own. Their folder is set aside, not erased.
func (d *Directory) DeleteUser(ctx context.Context, name string) error {
	v := d.View()
	if v.User(name) == nil {
		return store.Missing("user", name)
	}
	// The store checks again. This check spares the last admin's tasks.
	if !slices.ContainsFunc(v.Users(), func(u *User) bool { return u.Role == store.Admin && u.Name != name }) {
		return store.LastAdmin(name)
	}
	if d.BeforeDelete != nil {
		if err := d.BeforeDelete(ctx, name); err != nil {
			return err
		}
	}
	return d.remove(ctx, func(ctx context.Context, _ *View) error {
		return d.setFolderAside(name, func() error { return d.db.DeleteUser(ctx, name) })
	})
}
