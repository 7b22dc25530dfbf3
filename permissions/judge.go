package permissions

import (
	"cmp"
	_ "embed"
	"slices"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"
)

//go:embed model.conf
var modelText string

// judge is a Casbin enforcer that serves one decision at a time.
// Casbin scans every rule that it has, so it is given only that decision's candidates.
type judge struct{ enforcer *casbin.Enforcer }

// judge takes an idle judge or makes one. Its functions run while the caller holds p.mu.
func (p *Policy) judge() (*judge, error) {
	if j, ok := p.judges.Get().(*judge); ok {
		return j, nil
	}
	m, err := model.NewModelFromString(modelText)
	if err != nil {
		return nil, err
	}
	e, err := casbin.NewEnforcer(m)
	if err != nil {
		return nil, err
	}
	// In place of Casbin's g, which stops at ten levels of groups and remembers answers past a change.
	e.AddFunction("is", func(args ...any) (any, error) { return args[0].(map[string]bool)[args[1].(string)], nil })
	e.AddFunction("covers", func(args ...any) (any, error) {
		return p.rules.byID[args[0].(string)].covers(args[1].(*target)), nil
	})
	return &judge{e}, nil
}

// strictest returns the strictest rule on any of the subjects that matches, or nil.
func (j *judge) strictest(rules *index, subjects map[string]bool, req request, t *target) (*rule, error) {
	candidates := rules.candidates(subjects, req, t)
	if len(candidates) == 0 {
		return nil, nil
	}
	slices.SortFunc(candidates, func(a, b *rule) int { return cmp.Or(b.rank-a.rank, cmp.Compare(a.ID, b.ID)) })
	policy := j.enforcer.GetModel()["p"]["p"]
	policy.Policy = policy.Policy[:0]
	for _, r := range candidates {
		policy.Policy = append(policy.Policy, r.line)
	}
	matched, line, err := j.enforcer.EnforceEx(subjects, req.workspace, req.workspace == req.User, t)
	if !matched {
		return nil, err
	}
	return rules.byID[line[2]], nil
}
