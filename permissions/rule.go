package permissions

import (
	"fmt"
	"slices"
	"strings"

	"errand/permissions/accounts"
	"errand/store"
)

// Builtin is the action in a rule that stands for every tool but those of MCP servers.
const Builtin = "builtin"

// rule is a stored rule made ready to match.
type rule struct {
	store.Rule
	effect Effect
	rank   int
	reason string
	line   []string // as Casbin holds it

	// The resource is kept both as a path and as a host, since an action's glob may cover both kinds.
	action, path, host glob
}

var (
	effects = []Effect{Allow, Ask, Deny}
	verbs   = []string{"allows", "asks before allowing", "denies"}
)

func compile(s store.Rule) (*rule, error) {
	r := &rule{Rule: s, effect: Effect(s.Effect), line: []string{s.Subject, s.Workspace, s.ID}}
	if r.rank = slices.Index(effects, r.effect); r.rank < 0 {
		return nil, accounts.Invalid("%q is not an effect: use allow, ask or deny", s.Effect)
	}
	if s.Action != "*" && s.Action != Builtin {
		r.action = newGlob(fold(s.Action))
	}
	path, host := resourceForms(s.Resource)
	// Some volumes ignore case. So a restriction ignores it too, and an allowance does not.
	if r.effect != Allow {
		path = fold(path)
	}
	r.path, r.host = newGlob(path), newGlob(host)
	r.reason = fmt.Sprintf("rule %s %s %s on %s for %s in %s", s.ID, verbs[r.rank],
		inWords(s.Action, "any tool"), inWords(s.Resource, "anything"), s.Subject, inWords(s.Workspace, "any workspace"))
	return r, nil
}

func inWords(field, star string) string {
	if field == "*" {
		return star
	}
	return field
}

// covers reports whether the rule speaks of this action and resource.
func (r *rule) covers(t *target) bool {
	if !r.action.match(t.action) || r.Action == Builtin && isMCP(t.action) {
		return false
	}
	pattern, resource := r.host, t.folded
	if t.file {
		if pattern = r.path; r.effect == Allow {
			resource = t.exact
		}
	}
	if t.all {
		return r.effect != Allow || pattern.text == ""
	}
	return pattern.match(resource)
}

// outlines returns where the rule stands in the trie.
func (r *rule) outlines() []string {
	action := r.action.outline("\n")
	if action == "" {
		action = "*\n"
	}
	return slices.Compact([]string{action + r.path.outline("/"), action + r.host.outline("/")})
}

// resourceForms reads a clean resource as a glob of paths and as a glob of hosts or names.
func resourceForms(resource string) (path, host string) {
	switch resource {
	case "*":
		return "", ""
	case ".":
		return "", "."
	}
	host, port := splitHost(resource)
	if port != "" && port != "*" {
		host = hostForm(resource)
	}
	return strings.TrimSuffix(resource, "/**"), host
}
