package permissions

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/permissions/accounts"
	"errand/store"
)

// newID returns an id that sorts by age.
func newID(prefix string) string {
	return prefix + strconv.FormatInt(time.Now().UnixMicro(), 36) + strings.ToLower(rand.Text()[:4])
}

// Rules returns all rules, oldest first.
func (p *Policy) Rules() []store.Rule {
	p.mu.RLock()
	defer p.mu.RUnlock()
	list := make([]store.Rule, 0, len(p.rules.byID))
	for _, r := range p.rules.byID {
		list = append(list, r.Rule)
	}
	slices.SortFunc(list, func(a, b store.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// Rule returns one rule.
func (p *Policy) Rule(id string) (store.Rule, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if r := p.rules.byID[id]; r != nil {
		return r.Rule, nil
	}
	return store.Rule{}, store.Missing("rule", id)
}

// SaveRule replaces the rule with s's id, or adds s if it has none. Adding a rule twice gives the first.
func (p *Policy) SaveRule(ctx context.Context, s store.Rule) (store.Rule, error) {
	err := p.Accounts.Exclusive(ctx, func(ctx context.Context, view *accounts.View) (err error) {
		if s, err = p.clean(view, s); err != nil {
			return err
		}
		if _, err = compile(s); err != nil {
			return err
		}
		if s.ID != "" {
			err = p.db.UpdateRule(ctx, s)
		} else {
			s.ID = newID("r")
			s.ID, err = p.db.AddRule(ctx, s)
		}
		if err != nil {
			return err
		}
		r, err := compile(s) // again, now that it has its id
		if err == nil {
			p.update(func() { p.rules.add(r) })
		}
		return err
	})
	return s, err
}

// DeleteRule removes a rule.
func (p *Policy) DeleteRule(ctx context.Context, id string) error {
	return p.Accounts.Exclusive(ctx, func(ctx context.Context, _ *accounts.View) error {
		err := p.db.DeleteRule(ctx, id)
		if err == nil {
			p.update(func() { p.rules.remove(id) })
		}
		return err
	})
}
