package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// Check is the one way to a tool: for a step, a retry, a planner's look and a call in an agent step alike.
// The pass is nil unless the call may start, or may once a person has seen its stops.
func (g *Gate) Check(ctx context.Context, t *journal.Task, c *machine.Call) (machine.Checked, *Pass) {
	out := machine.Checked{Ref: c.Ref, Tool: c.Tool}
	st := t.Step(c.Step)
	if st != nil {
		if why := g.changed(ctx, st.Step, st.Terms); why != "" && st.Status == machine.Pending {
			out.Outdated = why
			return out, nil
		} else if why != "" {
			out.Error = why + "; run the plan again to approve the new one"
			return out, nil
		}
	}
	pass := &Pass{gate: g, who: Who(t), allowed: t.Allowance(c)}
	var args map[string]any
	var err error
	if c.Turn == 0 {
		args, err = pass.forStep(ctx, t, st, c)
	} else {
		args, err = pass.forModel(ctx, t, st, c)
	}
	if out.Private = pass.labels; err == nil {
		err = pass.admit(ctx, t, st, args, &out)
	}
	if err != nil {
		out.Skip, out.Error = outcome(err)
		return out, nil
	}
	return out, pass
}

// forStep sets the pass up for a call that a plan spells out.
func (p *Pass) forStep(ctx context.Context, t *journal.Task, st *machine.Step, c *machine.Call) (map[string]any, error) {
	s, err := p.gate.scope(ctx, t, st.Proposal, st.Refs())
	if s != nil {
		p.Env, p.labels = s.env, s.labels
	}
	if err != nil {
		return nil, err
	}
	if p.Tool = p.gate.Tools.Get(st.Tool); p.Tool == nil {
		return nil, fmt.Errorf("the tool %s is not there now; if it is an MCP server's, check that server and retry", st.Tool)
	}
	p.bounds, p.Timeout = boundsOf(st, st.Tool, false), p.gate.timeout(st.Step, p.Tool.Slow)
	return s.arguments(ctx, t, st, c.Item)
}

// forModel sets the pass up for a call that a model wrote: the planner's, or that of the agent step st.
func (p *Pass) forModel(ctx context.Context, t *journal.Task, st *machine.Step, c *machine.Call) (_ map[string]any, err error) {
	if p.Env, err = p.gate.Env(t); err != nil {
		return nil, err
	}
	p.Tool, p.labels = p.gate.tool(ctx, c.Tool), t.LoopOf(c.Ref).Private
	switch {
	case st != nil && (p.Tool == nil || !slices.Contains(BoxTools(st.Step), c.Tool)):
		return nil, fmt.Errorf("%q is not among this step's tools; use one of: %s", c.Tool, strings.Join(append(BoxTools(st.Step), machine.TaskCompleted), ", "))
	case p.Tool == nil:
		return nil, fmt.Errorf("there is no tool %q", c.Tool)
	case st == nil && !p.Tool.Look:
		return nil, fmt.Errorf("%s needs the user's approval: make it a step of a plan, and call %s", c.Tool, machine.ProposePlan)
	}
	if p.Timeout = p.gate.timeout(nil, p.Tool.Slow); st != nil {
		p.bounds = boundsOf(st, c.Tool, true)
		p.Timeout = min(p.Timeout, t.TimeLeft(t.Call(machine.Ref{Step: c.Step, Item: c.Item})))
	}
	return decodeArgs(t.Turn(c.Ref).Reply.Calls[c.Call-1].Args)
}

// decodeArgs reads what a model wrote. It is data: a reference in it stays text.
func decodeArgs(text string) (map[string]any, error) {
	v, err := plan.DecodeValue([]byte(cmp.Or(strings.TrimSpace(text), "{}")))
	args, ok := v.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("the arguments must be one JSON object: %w", cmp.Or(err, errors.New("this is another value")))
	}
	return args, nil
}

// admit validates the arguments, asks the rules, and holds the call to what was approved.
func (p *Pass) admit(ctx context.Context, t *journal.Task, st *machine.Step, args map[string]any, out *machine.Checked) error {
	out.Tool, out.ToolHash = p.Tool.Name, p.Tool.Hash()
	plan.Conform(args, p.Tool.Input)
	raw, err := marshalArgs(args)
	if err != nil {
		return err
	}
	out.Args = t.Blobs.Keep(raw)
	if why := unavailable(ctx, p.Tool, p.Env); why != "" {
		return fmt.Errorf("%s is unavailable: %s", p.Tool.Name, why)
	}
	if p.Bound, err = p.Tool.Bind(raw); err != nil {
		return err
	}
	a := &p.Assessment
	if *a, err = assess(ctx, p.Bound, p.Env); err != nil {
		return err
	}
	// The rules would be asked about the placeholder, and the call could then reach what they deny.
	if slices.ContainsFunc(a.Needs, func(need tools.Need) bool { return tools.IsUnknown(need.Resource) }) {
		if p.Tool.Keeps && !p.Tool.External() {
			return fmt.Errorf("%s has no open page: it needs browser_open first, and a page is lost with the server or worker that had it", p.Tool.Name)
		}
		return fmt.Errorf("%s has nothing to act on: no name may hold the word %s", p.Tool.Name, tools.Unknown)
	}
	out.Private, out.Outside, out.Links, out.Effect = with(p.labels, a.Private), a.Outside, a.Links, a.Effect
	for _, need := range a.Needs {
		verdict, stops, err := p.ask(need)
		// One verdict for each of ten thousand paths would say no more than the first few and any refusal.
		if out.Stops = append(out.Stops, stops...); len(out.Verdicts) < maxVerdicts || err != nil {
			out.Verdicts = append(out.Verdicts, verdict)
		}
		if err != nil {
			return err
		}
	}
	if a.Effect.Writes() && (st == nil || !st.Effect.Writes()) {
		return fmt.Errorf("this call of %s would change something, and only reading was approved", p.Tool.Name)
	}
	if st == nil {
		return nil // a look goes only to the user's own data
	}
	out.Effect, p.Key = effect(st.Step, a.Effect), fmt.Sprintf("%s/%d/%s/%d/%d/%d", t.ID, st.Proposal.Revision, st.ID, out.Item, out.Turn, out.Call)
	if out.Turn > 0 || p.Tool.Name != machine.AgentTool {
		out.Stops = append(out.Stops, p.bounds.hold(p.Tool.Name, a, p.labels)...)
	}
	need := tools.Need{Action: p.Tool.Name, Resource: "."}
	if st.Confirm && out.Turn == 0 {
		out.Stops = append(out.Stops, machine.Stop{Kind: machine.StopConfirm, Need: need, Message: cmp.Or(st.Title, "this step") + ": the plan says to confirm it first"})
	}
	if a.Irreversible != "" && st.Irreversible == "" {
		out.Stops = append(out.Stops, machine.Stop{Kind: machine.StopUndo, Need: need, Message: "the plan did not say that this cannot be undone: " + a.Irreversible})
	}
	if out.Effect == tools.Once {
		out.Fingerprint = fingerprint(p.Tool, raw)
		if repeats(t.Made[out.Fingerprint], st) {
			out.Stops = append(out.Stops, machine.Stop{Kind: machine.StopRepeat, Need: need, Message: "this task has already made this very call, and it may not be safe to repeat"})
		}
	}
	return nil
}

// repeats reports whether a revision is about to make an earlier once call again without a person having said so.
func repeats(made *machine.Call, st *machine.Step) bool {
	if made == nil || made.Revision == st.Proposal.Revision {
		return false
	}
	seen := st.Repeats || made.Status == machine.Failed && !made.MayHaveHappened
	return st.Proposal.By == "" || !seen
}

// Reads reports whether a call that a model wrote would only read, and so may run beside others.
func (g *Gate) Reads(ctx context.Context, env *tools.Env, name, written string) bool {
	tool := g.Tools.Get(name)
	if tool == nil || !tool.Effect.Writes() {
		return tool != nil
	}
	args, err := decodeArgs(written)
	if err != nil {
		return false
	}
	_, a, err := assessSketch(ctx, tool, env, args)
	return err == nil && !a.Effect.Writes()
}
