package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// scope resolves the references of one step, or of a plan's result.
type scope struct {
	plan.Values
	env *tools.Env
	// labels say what private data the references can deliver.
	labels []string
}

// skip is the error that says why a step is not to run.
type skip string

func (s skip) Error() string { return string(s) }

func (g *Gate) scope(ctx context.Context, t *journal.Task, p *machine.Proposal, refs plan.Refs) (*scope, error) {
	env, err := g.Env(t)
	if err != nil {
		return nil, err
	}
	s := &scope{env: env, Values: plan.Values{
		Step: func(id string) (any, error) { return t.Output(ctx, id) },
		Now:  t.Now(env.Zone), MaxBytes: g.Limits.Value,
	}}
	if refs.Inputs {
		s.Inputs, _ = p.Plan.FillInputs(t.Request.Inputs) // checked with the plan
	}
	var previous *journal.Task
	if len(refs.Previous) > 0 {
		if previous, err = t.Previous(ctx, p.Previous); err != nil {
			return nil, fmt.Errorf("cannot read the previous plan's results: %w", err)
		}
		s.Previous = func(id string) (any, error) { return previous.Output(ctx, id) }
	}
	s.labels = flow(refs, func(id string) []string { return t.Step(id).Labels() }, previous)
	if p.By == "" {
		s.labels = machine.Union(s.labels, p.Private)
	}
	for _, id := range refs.Required {
		if t.Step(id).Status == machine.Skipped {
			return s, skip(fmt.Sprintf("it needs the output of step %s, which was skipped", id))
		}
	}
	return s, nil
}

func (s *scope) resolve(field string, v any) (any, error) {
	resolved, err := plan.Resolve(v, s.Values)
	switch {
	case err == nil:
		return resolved, nil
	case errors.Is(err, plan.ErrSkipped) && !errors.Is(err, journal.ErrUnknownOutput):
		return nil, skip("it needs the output of a step that has none: " + err.Error())
	}
	return nil, fmt.Errorf("%s: %w", field, err)
}

// test returns a skip if the step's condition is false.
func (s *scope) test(st *machine.Step) error {
	if st.If == nil {
		return nil
	}
	v, err := s.resolve("if", st.If)
	if err != nil {
		return err
	}
	holds, err := plan.Truth(v)
	if err != nil {
		return fmt.Errorf("if: %w", err)
	}
	if !holds {
		return skip("its condition is false: " + strings.TrimSpace(plan.Text(st.If)))
	}
	return nil
}

// outcome sorts an error into a reason to skip or a failure.
func outcome(err error) (skipped, failed string) {
	if reason, ok := errors.AsType[skip](err); ok {
		return string(reason), ""
	}
	return "", err.Error()
}

// Expand lists the items of a for_each.
func (g *Gate) Expand(ctx context.Context, t *journal.Task, st *machine.Step) machine.Expanded {
	out := machine.Expanded{Step: st.ID}
	s, err := g.scope(ctx, t, st.Proposal, st.Refs())
	if s != nil {
		out.Private = s.labels
	}
	if err == nil && !plan.Reads(st.If).Item {
		err = s.test(st)
	}
	if err == nil {
		err = g.list(t, st, s, &out)
	}
	if err != nil {
		out.Skip, out.Error = outcome(err)
	}
	return out
}

func (g *Gate) list(t *journal.Task, st *machine.Step, s *scope, out *machine.Expanded) error {
	v, err := s.resolve("for_each", st.ForEach)
	if err != nil {
		return err
	}
	items, ok := v.([]any)
	if !ok {
		return fmt.Errorf("for_each needs a list, but got %s", journal.Clip(plan.Text(v), 80))
	}
	if st.MaxItems > 0 && len(items) > st.MaxItems {
		items, out.LeftOut = items[:st.MaxItems], len(items)-st.MaxItems
	}
	if len(items) > g.Limits.Items {
		return fmt.Errorf("for_each has %d items, past the limit of %d (--max-items); set max_items or filter the list", len(items), g.Limits.Items)
	}
	whole, err := journal.Marshal(items)
	out.Items, out.Count = t.Blobs.Keep(whole), len(items)
	return err
}

// arguments resolves those of a step's call.
func (s *scope) arguments(ctx context.Context, t *journal.Task, st *machine.Step, item int) (map[string]any, error) {
	if item > 0 {
		items, err := t.Items(ctx, st)
		if err != nil {
			return nil, err
		}
		s.Item = items[item-1]
	}
	if err := s.test(st); err != nil {
		return nil, err
	}
	v, err := s.resolve("args", st.Args)
	args, _ := v.(map[string]any)
	return args, err
}

// Result evaluates the approved plan's result. If that needs a skipped step, there is only a reason.
func (g *Gate) Result(ctx context.Context, t *journal.Task) (out machine.Concluded) {
	p := t.Approved
	s, err := g.scope(ctx, t, p, plan.Reads(p.Plan.Result))
	var v any
	if err == nil {
		v, err = s.resolve("result", p.Plan.Result)
	}
	if err != nil {
		if out.Reason, out.Error = outcome(err); out.Reason != "" {
			out.Reason = "there is no result: " + out.Reason
		}
	}
	out.Answer = plan.Text(v)
	return out
}
