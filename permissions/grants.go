package permissions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"errand/permissions/accounts"
	"errand/store"
)

func granted(g store.Grant) request {
	return request{Who{User: g.User}, g.Workspace, g.Action, g.Resource}
}

// Grant answers every later ask of this user for exactly this action and resource. It never lifts a deny.
func (p *Policy) Grant(ctx context.Context, user, workspace, action, resource string) error {
	return p.Accounts.Exclusive(ctx, func(ctx context.Context, view *accounts.View) error {
		w, err := view.Resolve(user, workspace)
		if err != nil {
			return err
		}
		g, err := p.db.AddGrant(ctx, store.Grant{ID: newID("g"), User: user, Workspace: w.Name, Action: action, Resource: resource, Created: time.Now()})
		if err == nil {
			p.update(func() { p.grants[granted(g)] = g })
		}
		return err
	})
}

// Granted reports whether there is such a grant. workspace is a unique name.
func (p *Policy) Granted(user, workspace, action, resource string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	_, ok := p.grants[request{Who{User: user}, workspace, action, resource}]
	return ok
}

// Grants returns a user's grants, or everyone's for "", oldest first.
func (p *Policy) Grants(user string) []store.Grant {
	p.mu.RLock()
	defer p.mu.RUnlock()
	var list []store.Grant
	for _, g := range p.grants {
		if user == "" || g.User == user {
			list = append(list, g)
		}
	}
	slices.SortFunc(list, func(a, b store.Grant) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// RevokeGrant removes one of a user's grants, or of anyone's for "".
func (p *Policy) RevokeGrant(ctx context.Context, user, id string) error {
	return p.Accounts.Exclusive(ctx, func(ctx context.Context, _ *accounts.View) error {
		list := p.Grants(user)
		at := slices.IndexFunc(list, func(g store.Grant) bool { return g.ID == id })
		if at < 0 {
			return store.Missing("grant", id)
		}
		err := p.db.DeleteGrant(ctx, id)
		if err == nil {
			p.update(func() { delete(p.grants, granted(list[at])) })
		}
		return err
	})
}
