package permissions

import (
	"fmt"

	"errand/permissions/accounts"
)

// decide works out a verdict. The caller holds p.mu for reading.
func (p *Policy) decide(view *accounts.View, req request) Verdict {
	user := view.User(req.User)
	if user == nil {
		return denied("there is no user %q", req.User)
	}
	if _, err := view.Resolve(req.User, req.workspace); err != nil {
		return denied("%s is not a member of the workspace %q", req.User, req.workspace)
	}
	j, err := p.judge()
	if err != nil {
		return denied("the rules cannot be applied: %v", err)
	}
	defer p.judges.Put(j)
	target := newTarget(req.action, req.resource)
	best, err := j.strictest(p.rules, user.In, req, target)
	if err == nil && best == nil {
		return denied("no rule allows %s to use %s on %s in the workspace %q", req.User, req.action, req.resource, req.workspace)
	}
	// A token's rules are judged apart from its owner's, so that they can only take away.
	if err == nil && req.Token != "" && best.effect != Deny {
		var own *rule
		subjects := tokenSubjects(req.Who)
		own, err = j.strictest(p.rules, subjects, req, target)
		if err == nil && own == nil && p.rules.count(subjects, Allow) > 0 {
			return denied("the token %q is held to its allow rules, and none covers %s on %s", req.Token, req.action, req.resource)
		}
		if own != nil && own.rank > best.rank {
			best = own
		}
	}
	if err != nil {
		return denied("the rules cannot be applied: %v", err)
	}
	v := Verdict{Effect: best.effect, Rule: best.ID, Reason: best.reason}
	req.Token = ""
	if g, ok := p.grants[req]; ok && v.Effect == Ask && req.resource != everything {
		v.Effect, v.Reason = Allow, fmt.Sprintf("%s, and %s chose always for %s (grant %s)", v.Reason, req.User, req.resource, g.ID)
	}
	return v
}

func denied(format string, args ...any) Verdict {
	return Verdict{Effect: Deny, Reason: fmt.Sprintf(format, args...)}
}
