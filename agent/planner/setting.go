package planner

import (
	"fmt"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
)

// setting says when and where the user is. It goes in their message, so that the system prompt is the same for every task.
func (p *Planner) setting(t *journal.Task, zone *time.Location) string {
	location := "not set"
	if user := p.Gate.Policy.Accounts.View().User(t.Request.User); user != nil && user.Location != "" {
		location = user.Location
	}
	return fmt.Sprintf("Now: %s, zone %s. The user's location: %s.\n", t.Now(zone).Format("Monday 2006-01-02 15:04"), zone, location)
}

// supplied lists what came with the request.
func supplied(t *journal.Task) (text string) {
	if files := attached(t); files != "" {
		text = files[1:] + "\n"
	}
	if len(t.Request.Inputs) > 0 {
		inputs, _ := journal.Marshal(t.Request.Inputs) // came from JSON
		text += fmt.Sprintf("A plan can refer to these as inputs.NAME: %s\n", journal.Preview(inputs, 2000))
	}
	return text
}

func attached(t *journal.Task) string {
	if len(t.Request.Attachments) == 0 {
		return ""
	}
	names, _ := journal.Marshal(t.Request.Attachments) // strings
	return "\nAttached files: " + string(names)
}

// clarified lists what the user added to a request: answers to the planner's questions, and changes to its plans.
func clarified(t *journal.Task) (text string) {
	if t.Loop == nil {
		return ""
	}
	for _, turn := range t.Loop.Turns {
		for i, c := range turn.Calls {
			if c.Tool == machine.AskUser && c.Status == machine.Succeeded {
				text += fmt.Sprintf("\nThe user was asked %s and gave %s", turn.Reply.Calls[i].Args, c.Output.JSON)
			}
		}
	}
	for _, r := range t.Loop.Reports {
		if r.Change != "" {
			text += "\nThe user then asked for a change: " + r.Change
		}
	}
	return text
}
