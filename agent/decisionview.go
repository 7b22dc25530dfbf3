package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/agent/schedule"
	"errand/tools"
)

// Decision is an open decision with all that is needed to make it, uncut.
type Decision struct {
	machine.Decision
	Task         string `json:"task"`
	Conversation string `json:"conversation"`
	Goal         string `json:"goal"`

	Tool  string          `json:"tool,omitempty"`
	Args  json.RawMessage `json:"args,omitempty" doc:"The call's arguments, resolved"`
	Error string          `json:"error,omitempty"`

	Plan         *plan.Plan `json:"plan,omitempty"`
	PlanHash     string     `json:"plan_hash,omitempty"`
	Writes       []Remark   `json:"writes,omitzero" doc:"What the plan changes"`
	Sends        []Remark   `json:"sends,omitzero" doc:"Which hosts it contacts, and with what private data"`
	Irreversible []Remark   `json:"irreversible,omitzero" doc:"What undo cannot reverse"`
	Denied       []Remark   `json:"denied,omitzero" doc:"What the rules will refuse"`
	Schedule     *Schedule  `json:"schedule,omitempty"`
}

// Remark is a plain statement about a step.
type Remark struct {
	Step string `json:"step"`
	Text string `json:"text"`
}

// Schedule is a plan's schedule in words, with its next runs.
type Schedule struct {
	Words string      `json:"words"`
	Next  []time.Time `json:"next"`
}

// Decisions describes a task's open decisions.
func (a *Agent) Decisions(ctx context.Context, t *journal.Task) (_ []Decision, err error) {
	views := make([]Decision, len(t.Decisions))
	for i, d := range t.Decisions {
		v := &views[i]
		*v = Decision{Decision: *d, Task: t.ID, Conversation: t.Request.Conversation, Goal: t.Goal}
		if c := t.Call(d.Ref); c != nil {
			v.Tool, v.Error = cmp.Or(c.Tool, toolOf(t, d.Step)), c.Error
			v.Args, err = t.Whole(ctx, c.Args)
		} else {
			err = a.describePlan(t, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

func toolOf(t *journal.Task, step string) string {
	if st := t.Step(step); st != nil {
		return st.Tool
	}
	return ""
}

func (a *Agent) describePlan(t *journal.Task, v *Decision) error {
	p := t.Pending
	v.Plan, v.PlanHash = wholePlan(p, t.Merged(p)), p.Hash
	v.Writes, v.Sends, v.Irreversible, v.Denied = []Remark{}, []Remark{}, []Remark{}, []Remark{}
	for i := range p.Terms {
		step, terms := &p.Plan.Steps[i], &p.Terms[i]
		for list, text := range map[*[]Remark]string{
			&v.Writes: writes(step, terms), &v.Sends: sends(step, terms), &v.Irreversible: terms.Irreversible, &v.Denied: terms.Denied,
		} {
			if text != "" {
				*list = append(*list, Remark{step.ID, text})
			}
		}
	}
	if p.Plan.Schedule == "" {
		return nil
	}
	zone, err := a.Gate.Zone(t.Request.Zone)
	if err != nil {
		return err
	}
	v.Schedule = &Schedule{Words: schedule.Words(p.Plan.Schedule)}
	v.Schedule.Next, err = schedule.Next(p.Plan.Schedule, zone, time.Now(), 3)
	return err
}

// verbs word what the built-in tools do to their targets.
var verbs = map[string]string{
	"file_write": "writes", "file_edit": "edits", "file_move": "moves files:", "file_delete": "deletes", "shell": "runs a command that can change the workspace:",
	"calendar_create": "adds an event to the calendar", "calendar_update": "changes the event", "calendar_delete": "deletes the event",
	"calendar_import": "imports events:", "calendar_export": "exports events:", "memory_store": "remembers", "memory_delete": "forgets",
	"http_request": "may change something on", "upload": "uploads to", "notify": "sends a notification through", "restore": "restores",
	"task_create": "creates a task", machine.AgentTool: "lets an agent make changes:",
}

func writes(step *plan.Step, terms *machine.Terms) string {
	if !terms.Effect.Writes() {
		return ""
	}
	targets := slices.Clone(terms.Targets)
	switch {
	case terms.Computed && len(step.Within) > 0:
		targets = append(targets, "anything that matches "+strings.Join(step.Within, " or "))
	case terms.Computed:
		targets = append(targets, "something that it works out, and asks you about first")
	}
	text := strings.TrimSpace(cmp.Or(verbs[step.Tool], "calls "+step.Tool+":") + " " + strings.Join(targets, ", "))
	if terms.Repeats {
		text += " (again: this task has already made this very call)"
	}
	if step.Repeatable && terms.Effect == tools.Idempotent {
		text += " (and may repeat that after a failure)"
	}
	return text
}

func sends(step *plan.Step, terms *machine.Terms) string {
	var texts []string
	data, hosts := strings.Join(terms.Private, " and "), slices.DeleteFunc(slices.Clone(terms.Sends), func(host string) bool { return host == machine.AnyHost })
	anyHost := len(hosts) < len(terms.Sends)
	if anyHost && len(step.Within) > 0 {
		hosts = append(hosts, "any host that matches "+strings.Join(step.Within, " or "))
	}
	if to := strings.Join(hosts, ", "); to != "" && data != "" {
		texts = append(texts, fmt.Sprintf("sends %s to %s", data, to))
	} else if to != "" {
		texts = append(texts, "contacts "+to)
	}
	switch {
	case !anyHost || len(step.Within) > 0 && step.Tool != machine.AgentTool:
	case terms.Asks == "" || step.Confirm && data == "":
		texts = append(texts, "may open any site that it finds")
	case step.Tool == machine.AgentTool:
		texts = append(texts, "may open any site that it finds, but asks before it sends one "+cmp.Or(data, "a change"))
	default:
		texts = append(texts, "asks before it sends "+cmp.Or(data, "anything")+" to a host that it works out")
	}
	return strings.Join(texts, "; ")
}
