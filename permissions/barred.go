package permissions

import "errand/permissions/accounts"

// nameless is a resource that no rule names, so that only a wildcard matches it.
const nameless = "\x01"

// Barred says why an action is denied whatever its resource, or returns "" if it may not be.
func (p *Policy) Barred(who Who, workspace, action string) string {
	v := p.Decide(who, workspace, action, nameless)
	user := p.Accounts.View().User(who.User)
	if v.Effect != Deny || user == nil {
		return ""
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	t, unique, token := newTarget(action, everything), accounts.Unique(who.User, workspace), tokenSubjects(who)
	switch r := p.rules.byID[v.Rule]; {
	case r != nil && r.everywhere(t):
		return v.Reason
	case !p.rules.opens(user.In, unique, t):
		return "no rule allows " + who.User + " to use " + action + " in the workspace " + unique
	case p.rules.count(token, Allow) > 0 && !p.rules.opens(token, unique, t):
		return "the token " + who.Token + " is held to its allow rules, and none covers " + action
	}
	return ""
}

// opens reports whether some rule on the subjects may let the action through on some resource.
func (x *index) opens(subjects map[string]bool, workspace string, t *target) bool {
	for subject := range subjects {
		for _, where := range [...]string{"*", workspace, accounts.Own} {
			if s := x.shelves[[2]string{subject, where}]; s != nil {
				for r := range s.rules {
					if r.effect != Deny && r.names(t.action) {
						return true
					}
				}
			}
		}
	}
	return false
}
