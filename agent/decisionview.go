package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/agent/schedule"
)

// Decision is an open decision with all that is needed to make it, uncut.
type Decision struct {
	machine.Decision
	Step         string `json:"step" doc:"Empty if it is about no step"`
	Task         string `json:"task"`
	Conversation string `json:"conversation"`
	Goal         string `json:"goal"`

	Tool  string          `json:"tool,omitempty"`
	Args  json.RawMessage `json:"args,omitempty" doc:"The call's arguments, resolved"`
	Error string          `json:"error,omitempty"`

	Plan         *plan.Plan     `json:"plan,omitempty"`
	Inputs       map[string]any `json:"inputs,omitempty" doc:"The values that the plan would run with, its defaults included"`
	PlanHash     string         `json:"plan_hash,omitempty"`
	Writes       []Remark       `json:"writes,omitzero" doc:"What the plan changes"`
	Sends        []Remark       `json:"sends,omitzero" doc:"Which hosts it contacts, and with what private data"`
	Irreversible []Remark       `json:"irreversible,omitzero" doc:"What undo cannot reverse"`
	Denied       []Remark       `json:"denied,omitzero" doc:"What the rules will refuse"`
	Schedule     *Schedule      `json:"schedule,omitempty"`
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
		*v = Decision{Decision: *d, Step: d.Step, Task: t.ID, Conversation: t.Request.Conversation, Goal: t.Goal}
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
	v.Inputs, _ = p.Plan.FillInputs(t.Request.Inputs) // checked with the plan
	v.Writes, v.Sends, v.Irreversible, v.Denied = []Remark{}, []Remark{}, []Remark{}, []Remark{}
	for i := range p.Terms {
		step, terms := &p.Plan.Steps[i], &p.Terms[i]
		for list, text := range map[*[]Remark]string{
			&v.Writes: writes(step, terms), &v.Sends: sends(step, terms, p.Private), &v.Irreversible: terms.Irreversible, &v.Denied: terms.Denied,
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
