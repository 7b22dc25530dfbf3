package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/tools"
)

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
	r.foresee(&terms, tool.Name, &a)
	r.env.Page = cmp.Or(a.Opens, r.env.Page)
	// A reference to a number or a flag leaves no mark in a sketch, but is part of this kind of target.
	if tool.External() && a.Effect.Writes() && refers(plan.Reads(step.Args)) {
		a.Targets = []string{tools.Unknown}
	}
	if tool.Name == machine.AgentTool {
		r.box(ctx, step, &terms)
		return terms
	}
	r.add(&terms, step, "", &a, labels)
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
// In an agent step, prefix is TOOL and a colon.
func (r *review) add(terms *machine.Terms, step *plan.Step, prefix string, a *tools.Assessment, labels []string) {
	within := withPrefix(step.Within, prefix)
	if len(a.Sends) > 0 {
		terms.Reach = machine.Union(terms.Reach, within)
	}
	if len(within) == 0 && slices.ContainsFunc(a.Sends, tools.IsUnknown) {
		// An agent step's web tools are free until its model has seen something private.
		terms.Roams = terms.Roams || prefix != "" && a.Links || !a.Effect.Writes() && len(leaving(labels, a)) == 0
	}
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
func (r *review) foresee(terms *machine.Terms, tool string, a *tools.Assessment) {
	for _, need := range a.Needs {
		if tools.IsUnknown(need.Resource) {
			terms.Denied = cmp.Or(terms.Denied, r.Policy.Barred(Who(r.task), r.env.Workspace, need.Action))
			continue
		}
		switch v, _ := r.judge(Who(r.task), r.env.Workspace, tool, a, need); v.Effect {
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
		a, err = assess(ctx, bound, env)
	}
	return args, a, err
}

func refers(r plan.Refs) bool { return len(r.Steps)+len(r.Previous) > 0 || r.Item || r.Inputs }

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
