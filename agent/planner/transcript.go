package planner

import (
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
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
