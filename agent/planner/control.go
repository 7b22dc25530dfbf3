package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
)

// maxRepairs is how often the model may mend an invalid plan before an agent step is offered in its place.
const maxRepairs = 2

// Reviewer turns a valid plan into a proposal.
type Reviewer func(context.Context, *journal.Task, *plan.Plan, machine.Author) (*machine.Proposal, error)

// Control reads a call of one of the functions that steer a loop. What is wrong with it becomes its observation.
func (p *Planner) Control(ctx context.Context, t *journal.Task, c *machine.Call, review Reviewer) machine.Checked {
	out, args := machine.Checked{Ref: c.Ref, Tool: c.Tool}, []byte(t.Turn(c.Ref).Reply.Calls[c.Call-1].Args)
	var err error
	switch {
	case (c.Tool == machine.TaskCompleted) != (c.Step != ""):
		err = fmt.Errorf("%s cannot be called here", c.Tool)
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

func (p *Planner) propose(ctx context.Context, t *journal.Task, args []byte, review Reviewer) (*machine.Proposal, error) {
	written, err := plan.Decode(args)
	if err == nil {
		var proposal *machine.Proposal
		if proposal, err = review(ctx, t, written, machine.Planner); err == nil {
			return proposal, nil
		}
	}
	var attempts []string
	for _, turn := range t.Loop.Turns[t.Loop.Round:] {
		for i, c := range turn.Calls {
			if c.Tool == machine.ProposePlan && c.Status == machine.Failed {
				attempts = append(attempts, turn.Reply.Calls[i].Args)
			}
		}
	}
	if len(attempts) >= maxRepairs && t.Goal != "" {
		if proposal, err := review(ctx, t, p.fallback(ctx, t, strings.Join(attempts, "")+string(args)), machine.Planner); err == nil {
			return proposal, nil
		}
	}
	return nil, fmt.Errorf("the plan is not valid. Mend all of this and call %s again:\n%w", machine.ProposePlan, err)
}

// fallback is a plan of one agent step. It gets the tools that the invalid plans named or, failing that, the common ones.
func (p *Planner) fallback(ctx context.Context, t *journal.Task, attempts string) *plan.Plan {
	var named, common []any
	if env, err := p.Gate.Env(t); err == nil {
		for _, offer := range p.Gate.Offers(ctx, gate.Who(t), env) {
			switch {
			case offer.Why != "" || offer.Name == machine.AgentTool || offer.Name == restoreTool:
			case strings.Contains(attempts, `"`+offer.Name+`"`):
				named = append(named, offer.Name)
			case slices.Contains([]string{"file_read", "file_list", "file_write", "web_search", "web_fetch", "calculator"}, offer.Name):
				common = append(common, offer.Name)
			}
		}
	}
	if len(named) == 0 {
		named = common
	}
	id := fmt.Sprint("work", t.Proposals+1)
	return &plan.Plan{
		Summary: "Work on the request one move at a time",
		Steps: []plan.Step{{
			ID: id, Title: "Let an agent work on the request", Tool: machine.AgentTool,
			Args: map[string]any{"goal": strings.ReplaceAll(t.Goal, "${{", "${{ '${{' }}"), "tools": named},
		}},
		Result: "${{ " + id + ".summary }}",
	}
}
