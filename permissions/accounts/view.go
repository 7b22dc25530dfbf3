package accounts

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"errand/store"
)

// View is the accounts at one moment. Neither it nor anything in it may be changed.
type View struct {
	users       map[string]*User
	credentials map[string]*Credential // by hash
	tokens      map[[2]string]*Credential
	groups      map[string]*Group
	workspaces  map[string]*Workspace
	parents     map[string][]string
}

// User returns the named user, or nil.
func (v *View) User(name string) *User { return v.users[name] }

// Users returns all users, by name.
func (v *View) Users() []*User { return byName(v.users) }

// Group returns the named group, or nil.
func (v *View) Group(name string) *Group { return v.groups[name] }

// Groups returns all groups, by name.
func (v *View) Groups() []*Group { return byName(v.groups) }

// within returns a subject and everything that it is in, through any number of groups.
func (v *View) within(subject string) map[string]bool {
	seen := map[string]bool{}
	for queue := []string{subject}; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, v.parents[queue[0]]...)
		}
	}
	return seen
}

func byName[T any](m map[string]T) []T {
	list := make([]T, 0, len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		list = append(list, m[name])
	}
	return list
}

func (d *Directory) load(ctx context.Context) error {
	users, err1 := d.db.Users(ctx)
	tokens, err2 := d.db.Tokens(ctx)
	groups, err3 := d.db.Groups(ctx)
	workspaces, err4 := d.db.Workspaces(ctx)
	memberships, err5 := d.db.Memberships(ctx)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	old, v := d.View(), &View{
		users: map[string]*User{}, credentials: map[string]*Credential{}, tokens: map[[2]string]*Credential{},
		groups: map[string]*Group{}, workspaces: map[string]*Workspace{}, parents: map[string][]string{},
	}
	link := func(member, parent string) { v.parents[member] = append(v.parents[member], parent) }
	members := map[string][]string{}
	for _, m := range memberships {
		link(m.Member, m.Parent)
		members[m.Parent] = append(members[m.Parent], strings.TrimPrefix(m.Member, "user:"))
	}
	for _, name := range groups {
		v.groups[name] = &Group{Name: name, Members: append([]string{}, members["group:"+name]...)}
	}
	for _, u := range users {
		v.users[u.Name] = d.newUser(u, old.users[u.Name])
		link("user:"+u.Name, "role:"+u.Role)
	}
	for _, w := range workspaces {
		space := &Workspace{Name: w.Name, Dir: w.Path, Owner: w.Owner, Members: append([]string{}, members["workspace:"+w.Name]...)}
		if space.Private = w.Path == ""; space.Private {
			space.Dir = d.ownFolder(w.Name)
		}
		v.workspaces[w.Name] = space
		// Whoever added a folder keeps it only while they could add it again.
		if u := v.users[w.Owner]; u != nil && (space.Private || u.Role == store.Admin) {
			link("user:"+u.Name, "workspace:"+w.Name)
		}
	}
	for _, u := range v.users {
		u.In = v.within("user:" + u.Name)
	}
	v.loadCredentials(tokens, old)
	d.view.Store(v)
	for hash, c := range old.credentials {
		if v.credentials[hash] != c {
			c.end()
		}
	}
	return nil
}
