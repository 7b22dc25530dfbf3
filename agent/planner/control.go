package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
)

// Reviewer turns a valid plan into a proposal.
type Reviewer func(context.Context, *journal.Task, *plan.Plan, machine.Author) (*machine.Proposal, error)

// Control reads a call of one of the functions that steer a loop. What is wrong with it becomes its observation.
func (p *Planner) Control(ctx context.Context, t *journal.Task, c *machine.Call, review Reviewer) machine.Checked {
	out, args := machine.Checked{Ref: c.Ref, Tool: c.Tool}, []byte(t.Turn(c.Ref).Reply.Calls[c.Call-1].Args)
	var err error
	switch early := unseen(t.Turn(c.Ref), c); {
	case (c.Tool == machine.TaskCompleted) != (c.Step != ""):
		err = fmt.Errorf("%s cannot be called here", c.Tool)
	case early != "":
		err = fmt.Errorf("you called this before you had seen the result of %s; call it again if it still holds", early)
	case c.Tool == machine.ProposePlan:
		out.Proposal, err = p.propose(ctx, t, args, review)
	case c.Tool == machine.AskUser:
		var q question
		if json.Unmarshal(args, &q) != nil || strings.TrimSpace(q.Question) == "" {
			err = errors.New(`the arguments must be {"question": "..."}`)
		}
		out.Question = q.Question
	case c.Tool == machine.AcceptResult:
		out.Ending, err = p.accept(ctx, t)
	default:
		var done struct {
			Success *bool
			Summary any
		}
		if json.Unmarshal(args, &done) != nil || done.Success == nil {
			err = errors.New(`the arguments must be {"success": true or false, "summary": "..."}`)
		} else {
			out.Ending = &machine.Ending{Success: *done.Success, Text: plan.Text(done.Summary)}
		}
	}
	if err != nil {
		out.Error = err.Error()
	}
	return out
}

func (p *Planner) accept(ctx context.Context, t *journal.Task) (*machine.Ending, error) {
	switch {
	case t.Approved == nil || t.ChangeAsked:
		return nil, errors.New("the plan has not run, so there is no result")
	case t.Failure != nil:
		return nil, fmt.Errorf("step %s failed; propose a revision, or tell the user what went wrong", t.Failure.ID)
	}
	result := p.Gate.Result(ctx, t)
	if result.Error != "" || result.Reason != "" {
		return nil, fmt.Errorf("%s%s; write the answer instead", result.Error, result.Reason)
	}
	return &machine.Ending{Success: true, Text: cmp.Or(result.Answer, p.Recap(t))}, nil
}

// Recap stands in for an answer that there is no model to write. It says only what the records say.
func (p *Planner) Recap(t *journal.Task) string {
	var b strings.Builder
	for _, st := range t.Steps {
		fmt.Fprintf(&b, "- %s: %s\n", cmp.Or(st.Title, st.ID), st.Status)
	}
	return strings.TrimSpace(b.String())
}

// unseen names an earlier call of the same turn whose outcome the model could not know, and that bears on ending the loop.
func unseen(turn *machine.Turn, c *machine.Call) string {
	for _, earlier := range turn.Calls[:c.Call-1] {
		if earlier.Tool == machine.AskUser && c.Tool != machine.AskUser || earlier.Status == machine.Failed && c.Tool == machine.TaskCompleted {
			return earlier.Tool
		}
	}
	return ""
}
