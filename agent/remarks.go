package agent

import (
	"cmp"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// verbs word what the built-in tools do to their targets.
var verbs = map[string]string{
	"file_write": "writes", "file_edit": "edits", "file_move": "moves files:", "file_delete": "deletes", "shell": "runs a command that can change the workspace:",
	"calendar_create": "adds an event to the calendar", "calendar_update": "changes the event", "calendar_delete": "deletes the event",
	"calendar_import": "imports events:", "calendar_export": "exports events:", "memory_store": "remembers", "memory_delete": "forgets",
	"http_request": "may change something on", "upload": "uploads to", "notify": "sends a notification through", "restore": "restores",
	"task_create": "creates a task",
}

// writes says what approving a step allows it to change.
func writes(step *plan.Step, terms *machine.Terms) string {
	if !terms.Effect.Writes() {
		return ""
	}
	verb, targets := cmp.Or(verbs[step.Tool], "calls "+step.Tool+":"), slices.Clone(terms.Targets)
	if step.Tool == machine.AgentTool {
		verb = "lets an agent use " + strings.Join(gate.BoxTools(step), ", ") + " on"
	}
	if step.Tool == "calendar_create" && slices.Equal(targets, []string{"default"}) {
		targets = nil // "the calendar" says it
	}
	// A glob allows what it matches even if the target looks fixed.
	switch {
	case len(step.Within) > 0:
		targets = append(targets, "anything that matches "+strings.Join(step.Within, " or "))
	case terms.Computed:
		targets = append(targets, "something that it works out, and asks you about first")
	}
	text := verb + " " + strings.Join(targets, ", ")
	if len(targets) == 0 {
		text = strings.TrimSuffix(verb, " on")
	}
	if terms.Repeats {
		text += " (again: this task has already made this very call)"
	}
	if step.Repeatable && terms.Effect == tools.Idempotent {
		text += " (and may repeat that after a failure)"
	}
	return text
}

// sends says which hosts approving a step allows it to reach, and with what. seen labels what the plan's author had read.
func sends(step *plan.Step, terms *machine.Terms, seen []string) string {
	var texts []string
	data, hosts := strings.Join(terms.Private, " and "), slices.DeleteFunc(slices.Clone(terms.Sends), func(host string) bool { return host == machine.AnyHost })
	anyHost := len(hosts) < len(terms.Sends)
	if len(terms.Reach) > 0 {
		hosts = append(hosts, "any host that matches "+strings.Join(terms.Reach, " or "))
	}
	if to := strings.Join(hosts, ", "); to != "" && data != "" {
		texts = append(texts, "sends "+data+" to "+to)
	} else if to != "" {
		texts = append(texts, "contacts "+to)
	}
	if terms.Roams {
		text := "may open any site that it finds"
		if len(seen) > 0 {
			text += ", and send it whatever this plan's own text holds of " + strings.Join(seen, " and ")
		}
		texts = append(texts, text)
	}
	switch {
	case anyHost && step.Tool == machine.AgentTool && terms.Asks != "":
		texts = append(texts, "asks before it sends "+cmp.Or(data, "a change")+" to a host that the plan does not name")
	case anyHost && !terms.Roams && len(terms.Reach) == 0:
		texts = append(texts, "asks before it sends "+cmp.Or(data, "anything")+" to a host that it works out")
	}
	return strings.Join(texts, "; ")
}
