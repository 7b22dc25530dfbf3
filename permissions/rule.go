package permissions

import (
	"cmp"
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

	// The resource is kept as a path, a host and a name, since an action's glob may cover each kind.
	action, path, host, name glob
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
		r.action = glob(fold(s.Action))
	}
	r.readResource()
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
	if !r.names(t.action) {
		return false
	}
	switch {
	case t.all:
		return r.effect != Allow || r.everywhere(t)
	case !t.file:
		return r.host.match(t.folded) || r.name.match(t.folded)
	case r.effect == Allow:
		return r.path.match(t.exact)
	}
	return r.path.match(t.folded)
}

func (r *rule) names(action string) bool {
	return r.action.match(action) && (r.Action != Builtin || !isMCP(action))
}

// everywhere reports whether the rule covers every resource of the target's kind.
func (r *rule) everywhere(t *target) bool { return r.host == "" || t.file && r.path == "" }

// outlines returns where the rule stands in the trie. A name's outline is that of the path.
func (r *rule) outlines() []string {
	action := cmp.Or(r.action.outline("\n"), "*\n")
	return slices.Compact([]string{action + r.path.outline("/"), action + r.host.outline("/")})
}

func (r *rule) readResource() {
	if r.Resource == "*" {
		return
	}
	path := strings.TrimSuffix(r.Resource, "/**")
	r.name = glob(fold(path))
	if host, port := splitHost(punycode(path)); port == "" || port == "*" {
		r.host = glob(host)
	} else {
		r.host = glob(hostForm(punycode(path)))
	}
	switch {
	case path == ".": // the workspace's top covers every path
	case r.effect == Allow:
		r.path = glob(path)
	default:
		r.path = r.name // some volumes ignore case, so a restriction does too
	}
}
