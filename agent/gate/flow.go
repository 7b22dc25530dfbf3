package gate

import (
	"context"
	"net"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/tools"
)

// assess asks a tool about a call. Whatever reads a file can tell of it, if only by how it fails.
func assess(ctx context.Context, bound tools.Bound, env *tools.Env) (tools.Assessment, error) {
	a, err := bound.Assess(ctx, env)
	if a.Private == "" && slices.ContainsFunc(a.Needs, func(need tools.Need) bool { return need.Action == "file_read" }) {
		a.Private, a.Outside = tools.Files, true
	}
	return a, err
}

// flow labels the private data that can reach a step through its references.
func flow(refs plan.Refs, labelsOf func(id string) []string, previous *journal.Task) (labels []string) {
	for _, id := range refs.Steps {
		labels = machine.Union(labels, labelsOf(id))
	}
	if len(refs.Previous) > 0 && previous != nil {
		for _, st := range previous.Steps {
			if slices.Contains(refs.Previous, st.ID) || slices.Contains(refs.Previous, "*") {
				labels = machine.Union(labels, st.Labels())
			}
		}
	}
	return labels
}

// leaving returns the labels that a call takes out. Data may always go back to where it came from.
func leaving(labels []string, a *tools.Assessment) (out []string) {
	if len(a.Sends) == 0 {
		return nil
	}
	for _, label := range with(labels, a.Carries) {
		if tools.IsUnknown(label) || slices.ContainsFunc(a.Sends, func(host string) bool { return label != tools.From(host) }) {
			out = append(out, label)
		}
	}
	return out
}

func with(labels []string, label string) []string {
	if label == "" {
		return labels
	}
	return machine.Union(labels, []string{label})
}

// bounds are what approval allows the calls of one tool in one step.
type bounds struct {
	targets, within, private []string
}

// boundsOf narrows a step's terms to one tool. In an agent step, targets and globs are written TOOL:GLOB.
func boundsOf(st *machine.Step, tool string, inBox bool) bounds {
	if !inBox {
		return bounds{st.Targets, st.Within, st.Private}
	}
	return bounds{withPrefix(st.Targets, tool+":"), withPrefix(st.Within, tool+":"), st.Private}
}

// withPrefix returns the rest of each entry that has the prefix.
func withPrefix(entries []string, prefix string) (rests []string) {
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, prefix); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

// hold returns the stops for a call that reaches past its bounds. labels are those of its arguments.
func (b bounds) hold(tool string, a *tools.Assessment, labels []string) (stops []machine.Stop) {
	out := leaving(labels, a)
	// This exception keeps research fluent. A step that names its own bounds does without it.
	free := !a.Effect.Writes() && len(out) == 0 && len(b.within) == 0
	for _, target := range a.Targets {
		if free || slices.Contains(b.targets, target) || b.matches(target, slices.Contains(a.Sends, target)) {
			continue
		}
		stops = append(stops, machine.Stop{Kind: machine.StopTarget, Need: tools.Need{Action: tool, Resource: target}, Message: "the plan did not name " + target})
	}
	// What the plan said that it sends, it said only of the targets that it named.
	if len(stops) == 0 {
		out = slices.DeleteFunc(out, func(label string) bool { return slices.Contains(b.private, label) })
	}
	if len(out) > 0 {
		to := strings.Join(a.Sends, ", ")
		stops = append(stops, machine.Stop{
			Kind: machine.StopPrivate, Need: tools.Need{Action: tool, Resource: to},
			Message: "the plan did not say that " + strings.Join(out, " and ") + " would go to " + to,
		})
	}
	return stops
}

// matches tests a target against within. As in rules, a host with no port covers all of its ports.
func (b bounds) matches(target string, isHost bool) bool {
	return slices.ContainsFunc(b.within, func(glob string) bool {
		if !isHost {
			return permissions.Within(strings.TrimPrefix(glob, "./"), target)
		}
		glob, target := strings.ToLower(glob), strings.ToLower(target)
		host, _, err := net.SplitHostPort(target)
		return permissions.Within(glob, target) || err == nil && permissions.Within(glob, host)
	})
}
