package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/plan"
)

// entry is a message whose long parts can be shortened to fit.
type entry struct {
	model.Message
	parts []part
}

// part is fixed text, then a value. It gets 1/share of the room that a value may take.
type part struct {
	text  string
	value machine.Value
	share int
}

func said(role model.Role, text string) entry {
	return entry{Message: model.Message{Role: role}, parts: []part{{text: text}}}
}

const (
	repeatNote = "\nYou have now done the same thing twice with the same result. Do something else, or finish. A third time ends the work."
	idleNote   = "Words do nothing here. Call a function to go on, or " + machine.TaskCompleted + " to end."
	answerNote = "\nIf the request is met, write the answer. Otherwise propose further steps."
	acceptNote = "\nIf that result answers the request, call " + machine.AcceptResult + ". Otherwise write the answer, or propose further steps."
	// An output that a later step has used matters less to the review than those at the ends of the plan.
	usedShare     = 32
	maxItemsShown = 20
)

// transcript turns a loop's finished turns into messages.
func transcript(l *machine.Loop, boxed bool, report func(machine.Report) []part) (entries []entry) {
	reports := l.Reports
	// A report answers the call that proposed its plan. That of a supplied plan comes from the user.
	tell := func(after int, answer *entry) {
		for ; len(reports) > 0 && reports[0].After == after; reports = reports[1:] {
			if answer == nil {
				entries = append(entries, entry{Message: model.Message{Role: model.User}, parts: report(reports[0])})
			} else {
				answer.parts = append(answer.parts, report(reports[0])...)
			}
		}
	}
	tell(0, nil)
	for i, t := range l.Turns {
		if t.Reply == nil {
			continue
		}
		reply := said(model.Assistant, t.Reply.Text)
		reply.Opaque = t.Reply.Opaque
		for _, action := range t.Reply.Calls {
			reply.Calls = append(reply.Calls, model.Call{ID: action.ID, Name: action.Name, Args: action.Args})
		}
		if entries = append(entries, reply); boxed && len(t.Calls) == 0 {
			entries = append(entries, said(model.User, idleNote))
		}
		for n, c := range t.Calls {
			e := entry{Message: model.Message{Role: model.Tool, CallID: t.Reply.Calls[n].ID, Name: c.Tool}}
			if c.Tool == machine.ProposePlan && c.Status == machine.Succeeded {
				tell(i+1, &e)
			} else {
				e.parts = []part{observation(c, len(t.Calls))}
			}
			// An invalid plan that comes back unchanged is followed by an agent step, so the model must not be told to give up.
			if n == len(t.Calls)-1 && c.Tool != machine.ProposePlan && l.Repeats(i+1) > 1 && l.Repeats(i) < 2 {
				e.parts = append(e.parts, part{text: repeatNote})
			}
			entries = append(entries, e)
		}
		tell(i+1, nil)
	}
	return entries
}

func observation(c *machine.Call, share int) part {
	switch {
	case c.Error != "":
		return part{text: "Error: " + journal.Clip(c.Error, 4000)}
	case c.Status != machine.Succeeded:
		return part{text: "Not run."}
	case c.Output.JSON == nil:
		return part{text: "Done, with no output."}
	}
	return part{value: c.Output, share: share}
}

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
