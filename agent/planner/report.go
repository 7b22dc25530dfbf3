package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
)

const (
	answerNote = "\nIf the request is met, write the answer. Otherwise propose further steps."
	acceptNote = "\nIf that result answers the request, call " + machine.AcceptResult + ". Otherwise write the answer, or propose further steps."
	// An output that a later step has used matters less to the review than those at the ends of the plan.
	usedShare     = 32
	maxItemsShown = 20
)

// report tells the planner what became of a plan.
func (p *Planner) report(ctx context.Context, t *journal.Task, r machine.Report) (parts []part) {
	say := func(format string, args ...any) { parts = append(parts, part{text: fmt.Sprintf(format, args...)}) }
	if r.Plan.Author != machine.Planner {
		written, _ := journal.Marshal(r.Plan.Plan) // it has been journalled
		parts = append(parts, part{"The user's version of the plan: ", machine.Value{JSON: written}, 1}, part{text: "\n"})
	}
	if r.Change != "" {
		say("The plan has not run. The user wants a change: %s\nPropose the whole plan again, with that change.", r.Change)
		return parts
	}
	used, failed := plan.Reads(r.Plan.Plan.Result).Steps, false
	for _, st := range r.Steps {
		if failed = failed || st.Status == machine.Failed; st.Status == machine.Succeeded {
			used = machine.Union(used, st.After)
		}
	}
	if failed {
		say("The plan has stopped.")
	} else {
		say("The plan has run.")
	}
	for _, st := range r.Steps {
		share := 1
		if slices.Contains(used, st.ID) {
			share = usedShare
		}
		parts = append(parts, stepReport(st, share)...)
	}
	switch {
	case failed:
		say("\nIf nothing can work, tell the user what went wrong. Otherwise propose a plan that does it another way. " +
			"It replaces the failed and unstarted steps, and can refer to finished ones.")
	case r.Plan == t.Approved && r.Plan.Plan.Result != nil:
		result := p.Gate.Result(ctx, t)
		text, _ := json.Marshal(result.Answer + result.Reason + result.Error) // a string
		parts = append(parts, part{"\nresult: ", machine.Value{JSON: text}, 1})
		say(acceptNote)
	default:
		say(answerNote)
	}
	return parts
}

func stepReport(st *machine.Step, share int) []part {
	status := string(st.Status)
	if !st.Status.Ended() {
		status = "not run"
	}
	text := fmt.Sprintf("\n%s (%s): %s", st.ID, st.Tool, status)
	if st.Status == machine.Failed {
		text += ": " + journal.Clip(st.Error, 2000)
	}
	if st.Reason != "" {
		text += "; " + journal.Clip(st.Reason, 2000)
	}
	if st.Tool == machine.AgentTool && st.Status.Ended() {
		text += agentCalls(st)
	}
	parts, count := []part{{text: text}}, st.Count(machine.Succeeded)
	shown := min(count, max(maxItemsShown/share, 1))
	for _, c := range st.Calls {
		if c.Status == machine.Succeeded && len(parts) <= shown {
			parts = append(parts, part{"\n  ", c.Output, share * shown})
		}
	}
	if count > shown {
		parts = append(parts, part{text: fmt.Sprintf("\n  … [%d more items cut]", count-shown)})
	}
	return parts
}

// agentCalls counts what an agent step's model really did, so that the review has more to go on than its summary.
func agentCalls(st *machine.Step) string {
	counts := map[string]int{}
	for _, box := range st.Calls {
		if box.Loop == nil {
			continue
		}
		for _, turn := range box.Loop.Turns {
			for _, c := range turn.Calls {
				if !machine.IsControl(c.Tool) {
					counts[journal.Clip(c.Tool, 64)+" "+string(c.Status)]++
				}
			}
		}
	}
	var made []string
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		made = append(made, fmt.Sprintf("%s (%d)", outcome, counts[outcome]))
	}
	return "; its calls: " + cmp.Or(journal.Clip(strings.Join(made, ", "), 1000), "none")
}
