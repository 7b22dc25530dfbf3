package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// Think is the tool that asks a model and does nothing else.
const Think = "think"

const defaultMaxCalls = 50

// BoxTools lists the tools that an agent step may use. They are always written out, never computed.
func BoxTools(step *plan.Step) (names []string) {
	list, _ := step.Args["tools"].([]any)
	for _, name := range list {
		names = with(names, plan.Text(name))
	}
	return names
}

// box gives an agent step the terms of the worst that its tools can do with any arguments.
func (r *review) box(ctx context.Context, step *plan.Step, terms *machine.Terms) {
	calls, _ := strconv.Atoi(plan.Text(step.Args["max_calls"]))
	terms.MaxCalls, terms.Timeout, terms.ToolHash = cmp.Or(calls, defaultMaxCalls), r.timeout(step, true), r.boxHash(ctx, step)
	terms.Effect = tools.Read
	assessed := map[string]*tools.Assessment{}
	names := BoxTools(step)
	// The model may lead the browser anywhere, for this step and for those after it.
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "browser_") }) {
		r.env.Page = tools.Unknown
	}
	for i, name := range names {
		tool := r.tool(ctx, name)
		field := fmt.Sprintf("args.tools[%d]", i)
		if tool == nil || name == machine.AgentTool {
			r.fault(step, field, "%q is not a tool that an agent can use", name)
			continue
		}
		if why := unavailable(ctx, tool, r.env); why != "" {
			r.fault(step, field, "%s is unavailable: %s", name, why)
		}
		a := unknownCall(ctx, tool, r.env)
		r.foresee(terms, name, &a)
		assessed[name], r.labels[step.ID] = &a, with(r.labels[step.ID], shown(a.Private))
		if e := effect(step, tool.Effect); e == tools.Once || e.Writes() && terms.Effect != tools.Once {
			terms.Effect = e
		}
	}
	// Whatever one call reads, the model can put into the next.
	var asks []string
	for _, name := range names {
		a := assessed[name]
		if a == nil {
			continue
		}
		r.add(terms, step, name+":", a, r.labels[step.ID])
		bounded := len(withPrefix(step.Within, name+":")) > 0
		if !bounded && slices.ContainsFunc(a.Targets, tools.IsUnknown) && (a.Effect.Writes() || len(leaving(r.labels[step.ID], a)) > 0) {
			asks = append(asks, name)
		}
	}
	if len(asks) > 0 {
		terms.Asks = "it may stop to ask before a call of " + strings.Join(asks, " or ") + ", whose targets within does not bound"
	}
}

// unknownCall assesses a call of which nothing is known but the tool.
func unknownCall(ctx context.Context, tool *tools.Tool, env *tools.Env) tools.Assessment {
	args := map[string]any{}
	for name := range tool.Input.Properties {
		args[name] = "${{ item }}"
	}
	_, a, err := assessSketch(ctx, tool, env, plan.Sketch(args, tool.Input))
	if err != nil {
		a = tools.Assessment{Effect: tool.Effect, Targets: []string{tools.Unknown}}
		if tool.Effect == tools.Once {
			a.Irreversible = "what " + tool.Name + " does may be impossible to take back"
		}
	}
	return a
}

func (g *Gate) boxHash(ctx context.Context, step *plan.Step) string {
	var hashes []byte
	for _, name := range append(BoxTools(step), machine.AgentTool) {
		if tool := g.tool(ctx, name); tool != nil {
			hashes = append(hashes, tool.Hash()...)
		}
	}
	return journal.Hash(hashes)[:32]
}

func (g *Gate) timeout(step *plan.Step, slow bool) time.Duration {
	if step != nil && step.Timeout != "" {
		d, _ := time.ParseDuration(step.Timeout) // checked with the plan
		return d
	}
	if slow {
		return g.Limits.LongTimeout
	}
	return g.Limits.Timeout
}
