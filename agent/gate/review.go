package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/tools"
)

// review is the work on one plan.
type review struct {
	*Gate
	task     *journal.Task
	env      *tools.Env
	previous *journal.Task
	// text labels what the plan's author had seen, and labels the output of each step so far.
	text     []string
	labels   map[string][]string
	problems plan.Problems
}

// Review checks a plan for a task and works out what approving it would allow.
// If the plan is at fault, the error is plan.Problems. In a revision, finished steps may be left in or out.
func (g *Gate) Review(ctx context.Context, t *journal.Task, p *plan.Plan, author machine.Author) (*machine.Proposal, error) {
	env, err := g.Env(t)
	if err != nil {
		return nil, err
	}
	r := &review{Gate: g, task: t, env: env, labels: map[string][]string{}}
	proposal := &machine.Proposal{Plan: r.withoutFinished(p), Author: author}
	if author == machine.Planner {
		r.text = t.Private
	}
	if err := r.check(ctx, proposal); err != nil {
		return nil, err
	}
	proposal.Private, proposal.Terms = r.text, make([]machine.Terms, len(proposal.Plan.Steps))
	hashed, err := journal.Marshal(proposal.Plan)
	if err != nil {
		return nil, err
	}
	for i := range proposal.Terms {
		proposal.Terms[i] = r.terms(ctx, &proposal.Plan.Steps[i])
		hashed = append(hashed, proposal.Terms[i].ToolHash...)
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	proposal.Hash = journal.Hash(hashed)
	return proposal, nil
}

func (r *review) withoutFinished(p *plan.Plan) *plan.Plan {
	if len(r.task.Steps) == 0 {
		return p
	}
	rest := *p
	rest.Steps = slices.DeleteFunc(slices.Clone(p.Steps), func(step plan.Step) bool {
		old := r.task.Step(step.ID)
		return old != nil && old.Stays() && (old.Status != machine.Failed || old.Replaced) && machine.SameStep(old.Step, &step)
	})
	return &rest
}

// check validates the plan's language.
func (r *review) check(ctx context.Context, proposal *machine.Proposal) (err error) {
	p := proposal.Plan
	scope := plan.Scope{
		Tool: func(name string) *tools.Tool { return r.tool(ctx, name) },
		ToolNames: func() (names []string) {
			for _, offer := range r.Offers(ctx, Who(r.task), r.env) {
				names = append(names, offer.Name)
			}
			return names
		},
		Inputs: r.task.Request.Inputs, MaxSteps: r.Limits.Steps, MaxItems: r.Limits.Items,
	}
	if proposal.Author == machine.Planner {
		scope.MaxSteps = r.Limits.ModelSteps
	}
	for _, st := range r.task.Steps {
		if st.Stays() {
			scope.Finished, r.labels[st.ID] = append(scope.Finished, *st.Step), st.Labels()
		}
	}
	usesPrevious := r.task.Row.Conversation != r.task.Row.ID && (len(plan.Reads(p.Result).Previous) > 0 ||
		slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return len(step.Refs().Previous) > 0 }))
	if usesPrevious {
		if r.previous, err = r.lastPlan(ctx); err != nil {
			return err
		}
	}
	if r.previous != nil {
		proposal.Previous = r.previous.ID
		for _, st := range r.previous.Steps {
			scope.Previous = append(scope.Previous, *st.Step)
		}
	}
	problems := plan.Check(p, scope)
	// A plan that is only being saved, to be run by hand, gets its inputs later.
	if len(p.Inputs) > 0 && r.task.ID != "" {
		_, missing := p.FillInputs(r.task.Request.Inputs)
		problems = append(problems, missing...)
	}
	if p.Schedule != "" && (r.previous != nil || r.task.Approved != nil) {
		problems = append(problems, plan.Problem{Field: "schedule", Message: "a plan with a schedule must stand alone: it cannot follow or refer to earlier steps"})
	}
	// A step can be assessed only if it is well formed. Those that are still get their turn, so that all errors come at once.
	if len(problems) > 0 && len(p.Steps) <= scope.MaxSteps {
		for i, step := range p.Steps {
			if !slices.ContainsFunc(problems, func(p plan.Problem) bool { return p.Step == step.ID || p.Step == fmt.Sprint("#", i+1) }) {
				r.terms(ctx, &step)
			}
		}
	}
	if len(problems) > 0 {
		return append(problems, r.problems...)
	}
	return nil
}

// lastPlan returns the conversation's latest earlier task that ran a plan, or nil.
func (r *review) lastPlan(ctx context.Context) (*journal.Task, error) {
	for t, err := range journal.Earlier(ctx, r.DB, r.task.Row) {
		if err != nil || t.Ran() {
			return t, err
		}
	}
	return nil, nil
}

func (r *review) fault(step *plan.Step, field, format string, args ...any) {
	r.problems = append(r.problems, plan.Problem{Step: step.ID, Field: field, Message: fmt.Sprintf(format, args...)})
}

// terms assesses a step as it is written.
func (r *review) terms(ctx context.Context, step *plan.Step) (terms machine.Terms) {
	tool, refs := r.Tools.Get(step.Tool), step.Refs()
	if tool == nil {
		r.fault(step, "tool", "%s has just been withdrawn", step.Tool)
		return terms
	}
	if why := unavailable(ctx, tool, r.env); why != "" {
		r.fault(step, "tool", "%s is unavailable: %s", tool.Name, why)
		return terms
	}
	sketch := plan.Sketch(step.Args, tool.Input)
	plan.Conform(sketch, tool.Input)
	args, a, err := assessSketch(ctx, tool, r.env, sketch)
	if err != nil {
		r.fault(step, "args", "%s", shown(err.Error()))
		return terms
	}
	terms = machine.Terms{Effect: effect(step, a.Effect), ToolHash: tool.Hash(), After: refs.Steps, Harmless: tool.Look || tool.Name == Think}
	labels := flow(refs, func(id string) []string { return r.labels[id] }, r.previous)
	r.labels[step.ID] = with(labels, shown(a.Private))
	r.foresee(&terms, a.Needs)
	if tool.Name == machine.AgentTool {
		r.box(ctx, step, &terms)
		return terms
	}
	r.add(&terms, "", &a, labels)
	terms.Repeats = terms.Effect == tools.Once && r.task.Made[fingerprint(tool, args)] != nil
	switch {
	case step.Confirm:
		terms.Asks = "it shows its exact arguments and asks first"
	case terms.Computed && len(step.Within) == 0 && (terms.Effect.Writes() || len(leaving(labels, &a)) > 0):
		terms.Asks = "its target is known only when it runs, so it shows that and asks first"
	}
	return terms
}

// add puts an assessment's targets and destinations in the terms.
func (r *review) add(terms *machine.Terms, prefix string, a *tools.Assessment, labels []string) {
	for _, target := range a.Targets {
		if tools.IsUnknown(target) {
			terms.Computed = true
		} else {
			terms.Targets = append(terms.Targets, prefix+target)
		}
	}
	for _, host := range a.Sends {
		if tools.IsUnknown(host) {
			host = machine.AnyHost
		}
		terms.Sends = with(terms.Sends, host)
	}
	terms.Private = machine.Union(terms.Private, leaving(machine.Union(labels, r.text), a))
	terms.Irreversible = cmp.Or(terms.Irreversible, shown(a.Irreversible))
}

// foresee notes what the rules say today. They are asked again when the step runs.
func (r *review) foresee(terms *machine.Terms, needs []tools.Need) {
	for _, need := range needs {
		if tools.IsUnknown(need.Resource) {
			continue
		}
		switch v := r.Policy.Decide(Who(r.task), r.env.Workspace, need.Action, need.Resource); v.Effect {
		case permissions.Deny:
			terms.Denied = v.Reason
		case permissions.Ask:
			terms.Asks = v.Reason
		}
	}
}

func assessSketch(ctx context.Context, tool *tools.Tool, env *tools.Env, sketch map[string]any) (args []byte, a tools.Assessment, err error) {
	if args, err = marshalArgs(sketch); err != nil {
		return nil, a, err
	}
	bound, err := tool.Sketch(args)
	if err == nil {
		a, err = bound.Assess(ctx, env)
	}
	return args, a, err
}

func marshalArgs(args map[string]any) ([]byte, error) {
	if args == nil {
		return []byte("{}"), nil
	}
	return journal.Marshal(args)
}

// shown puts a tool's words about a sketch in a form fit for people.
func shown(text string) string { return strings.ReplaceAll(text, tools.Unknown, "…") }

func effect(step *plan.Step, e tools.Effect) tools.Effect {
	if e == tools.Once && step.Repeatable {
		return tools.Idempotent
	}
	return e
}

func fingerprint(tool *tools.Tool, args []byte) string {
	return journal.Hash(append([]byte(tool.Name), args...))[:32]
}

// Outdated says which tool has changed since a plan was proposed, or returns "".
func (g *Gate) Outdated(ctx context.Context, p *machine.Proposal) string {
	for i := range p.Terms {
		if why := g.changed(ctx, &p.Plan.Steps[i], &p.Terms[i]); why != "" {
			return why
		}
	}
	return ""
}

// changed ignores a tool that is gone: its step will fail, and can be retried when the tool is back.
func (g *Gate) changed(ctx context.Context, step *plan.Step, terms *machine.Terms) string {
	tool := g.tool(ctx, step.Tool)
	if tool == nil {
		return ""
	}
	hash, what := tool.Hash(), "the tool "+tool.Name
	if tool.Name == machine.AgentTool {
		hash, what = g.boxHash(ctx, step), "a tool of step "+step.ID
	}
	if hash == terms.ToolHash {
		return ""
	}
	return what + " has changed since the plan was proposed"
}
