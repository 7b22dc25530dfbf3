// Package permissions decides whether a user may take an action on a resource, and says why.
package permissions

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"errand/permissions/accounts"
	"errand/store"
)

// Effect is what a rule gives.
type Effect string

// The effects, from mildest to strictest.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Who is a user, and the name of the token that they act through, if any.
type Who struct{ User, Token string }

// Verdict is a decision with its grounds.
type Verdict struct {
	Effect Effect `json:"effect" enum:"allow,ask,deny"`
	// Rule is the id of the rule that decided, or empty if none did.
	Rule   string `json:"rule,omitempty"`
	Reason string `json:"reason"`
}

type request struct {
	Who
	workspace, action, resource string
}

// Policy holds the rules and grants in memory. It is safe for concurrent use.
type Policy struct {
	// Accounts is the directory that the rules speak of.
	Accounts *accounts.Directory
	// Actions, if set, lists the built-in actions, so that a rule with a misspelt one is refused.
	Actions func() []string

	db     *store.DB
	mu     sync.RWMutex // held for writing only while memory changes
	rules  *index
	grants map[request]store.Grant
	cache  atomic.Pointer[cache]
	judges sync.Pool
}

// New loads the rules and grants.
func New(ctx context.Context, db *store.DB, dir *accounts.Directory) (*Policy, error) {
	p := &Policy{Accounts: dir, db: db}
	dir.OnReload(p.load)
	return p, p.load(ctx)
}

func (p *Policy) load(ctx context.Context) error {
	stored, err := p.db.Rules(ctx)
	if err != nil {
		return err
	}
	rules := newIndex()
	for _, s := range stored {
		r, err := compile(s)
		if err != nil {
			return fmt.Errorf("rule %s: %w", s.ID, err)
		}
		rules.add(r)
	}
	list, err := p.db.Grants(ctx)
	if err != nil {
		return err
	}
	grants := map[request]store.Grant{}
	for _, g := range list {
		grants[granted(g)] = g
	}
	p.update(func() { p.rules, p.grants = rules, grants })
	return nil
}

// update changes rules or grants in memory, and forgets all verdicts.
func (p *Policy) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.cache.Store(nil)
}

// Decide gives the strictest rule that matches, and denies if none does.
// workspace is a unique name, or "default" for the user's own.
func (p *Policy) Decide(who Who, workspace, action, resource string) Verdict {
	view := p.Accounts.View()
	// Before the cache, as a token expires with no change to announce it.
	if err := p.Alive(who); err != nil {
		return Verdict{Effect: Deny, Reason: err.Error()}
	}
	req := request{who, accounts.Unique(who.User, workspace), action, resource}
	if v, ok := p.cache.Load().get(view, req); ok {
		return v
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	c := p.cache.Load()
	if c == nil || c.view != view {
		c = &cache{view: view, verdicts: map[request]Verdict{}}
		p.cache.Store(c)
	}
	v := p.decide(view, req)
	c.put(req, v)
	return v
}

// Alive refuses a token that was revoked or has expired.
func (p *Policy) Alive(who Who) error {
	if who.Token == "" {
		return nil
	}
	if t := p.Accounts.View().Token(who.User, who.Token); t == nil || t.Expired() {
		return fmt.Errorf("the token %q of %s was revoked or has expired", who.Token, who.User)
	}
	return nil
}

// Restricted reports whether the action is anything but allowed on some resource in the workspace.
func (p *Policy) Restricted(who Who, workspace, action string) bool {
	return p.Decide(who, workspace, action, everything).Effect != Allow
}

// Narrowed reports whether there are rules on the token.
func (p *Policy) Narrowed(who Who) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return who.Token != "" && p.rules.count(tokenSubjects(who), Allow, Ask, Deny) > 0
}

func tokenSubjects(who Who) map[string]bool {
	return map[string]bool{"token:" + who.Token: true, "token:" + who.User + "/" + who.Token: true}
}
