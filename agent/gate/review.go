package gate

import (
	"context"
	"fmt"
	"slices"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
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
	switch {
	case author == machine.Planner:
		r.text = t.Private
	case t.Latest != nil:
		r.text = t.Latest.Private // an edit or a reopened plan may keep any of the model's words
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
		// The targets too, as the same words name another file once it has become a link, and a routine runs on its hash alone.
		hashed = fmt.Appendf(hashed, "%s%q", proposal.Terms[i].ToolHash, proposal.Terms[i].Targets)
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
		InputsLater: r.task.ID == "" && r.task.Request.Routine != "",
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
		// Check has already named a value of the wrong type.
		problems = append(problems, slices.DeleteFunc(missing, func(p plan.Problem) bool { return slices.Contains(problems, p) })...)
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
