package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions"
	"errand/tools/connection"
)

const maxConnections = 50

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

// connections names those that the rules let this task use, so that "my server" means something.
func (t *Turn) connections(ctx context.Context) (string, error) {
	p := t.planner
	if p.Connections == nil || t.box != nil && !slices.ContainsFunc(t.box, t.takesConnection) {
		return "", nil
	}
	list, err := p.Connections(ctx, t.who.User)
	var names []string
	for _, c := range list {
		if need := c.Need(); p.Gate.Policy.Decide(t.who, t.env.Workspace, need.Action, need.Resource).Effect == permissions.Deny {
			continue
		}
		switch c.Kind {
		case connection.HTTP: // a call must give the address as well
			names = append(names, fmt.Sprintf("%s (http, %s)", c.Name, c.URL))
		case connection.SFTP:
			names = append(names, fmt.Sprintf("%s (sftp server, %s)", c.Name, c.Host))
		case connection.CalDAV:
			names = append(names, c.Name+" (calendar)")
		case connection.ICS:
			names = append(names, c.Name+" (read-only calendar)")
		case connection.Ntfy, connection.Webhook:
			names = append(names, c.Name+" (notifications)")
		}
	}
	if len(names) == 0 {
		return "", err
	}
	if more := len(names) - maxConnections; more > 0 {
		names = append(names[:maxConnections], fmt.Sprintf("and %d more", more))
	}
	return "The user's connections: " + strings.Join(names, ", ") + ".\n", err
}

func (t *Turn) takesConnection(name string) bool {
	tool := t.planner.Gate.Tools.Get(name)
	return tool != nil && slices.ContainsFunc([]string{"connection", "connections", "calendar"}, func(field string) bool {
		return tool.Input.Properties[field] != nil && !tool.External()
	})
}
