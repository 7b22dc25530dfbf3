package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// maxRepairs is how often the model may mend an invalid plan before an agent step is offered in its place.
const maxRepairs = 2

var commonTools = []string{"file_read", "file_list", "file_write", "web_search", "web_fetch", "calculator"}

func (p *Planner) propose(ctx context.Context, t *journal.Task, args []byte, review Reviewer) (*machine.Proposal, error) {
	written, err := plan.Decode(args)
	if err == nil {
		// Small models add max_items where it has no effect, and cannot take it out again.
		for i, step := range written.Steps {
			if step.ForEach == nil {
				written.Steps[i].MaxItems = 0
			}
		}
		var proposal *machine.Proposal
		if proposal, err = review(ctx, t, written, machine.Planner); err == nil {
			return proposal, nil
		}
	} else {
		err = plan.Diagnose(args, func(written *plan.Plan) error {
			_, err := review(ctx, t, written, machine.Planner)
			return err
		})
	}
	var attempts []string
	for _, turn := range t.Loop.Turns[t.Loop.Round:] {
		for i, c := range turn.Calls {
			if c.Tool == machine.ProposePlan && c.Status == machine.Failed && unseen(turn, c) == "" {
				attempts = append(attempts, turn.Reply.Calls[i].Args)
			}
		}
	}
	// An agent that has failed at this request would only fail again.
	tried := slices.ContainsFunc(t.Every, func(st *machine.Step) bool { return st.Tool == machine.AgentTool && st.Status == machine.Failed })
	if len(attempts) >= maxRepairs && t.Goal != "" && !tried {
		if proposal, err := review(ctx, t, p.fallback(ctx, t, strings.Join(attempts, "")+string(args)), machine.Planner); err == nil {
			return proposal, nil
		}
	}
	// It ends with the request, or a small model takes the error for one.
	return nil, fmt.Errorf("the plan is not valid:\n%s\nMend all of that, and call %s again for the request: %s",
		journal.Clip(err.Error(), 3000), machine.ProposePlan, cmp.Or(journal.Clip(t.Goal, 200), "the user's plan")+journal.Clip(clarified(t), 400))
}

// fallback is a plan of one agent step. It gets the tools that the invalid plans named or, if those reach nothing, the common ones.
func (p *Planner) fallback(ctx context.Context, t *journal.Task, attempts string) *plan.Plan {
	var named, common []any
	reach := false
	if env, err := p.Gate.Env(t); err == nil {
		for _, offer := range p.Gate.Offers(ctx, gate.Who(t), env) {
			switch {
			case offer.Why != "" || offer.Name == machine.AgentTool || offer.Name == restoreTool || offer.Name == gate.Think:
			case strings.Contains(attempts, `"`+offer.Name+`"`):
				named, reach = append(named, offer.Name), reach || offer.Effect != tools.Pure
			case slices.Contains(commonTools, offer.Name):
				common = append(common, offer.Name)
			}
		}
	}
	if !reach {
		named = append(named, common...)
	}
	// The agent sees neither the conversation nor the steps, so its goal has to carry them.
	goal := t.Goal + attached(t) + clarified(t)
	if len(t.Steps) > 0 {
		goal += "\nThese steps were tried. Do not repeat those that succeeded:\n" + p.Recap(t)
	}
	id := fmt.Sprint("work", t.Proposals+1)
	return &plan.Plan{
		Summary: "Work on the request one move at a time",
		Steps: []plan.Step{{
			ID: id, Title: "Let an agent work on the request", Tool: machine.AgentTool,
			Args: map[string]any{"goal": strings.ReplaceAll(goal, "${{", "${{ '${{' }}"), "tools": named},
		}},
		Result: "${{ " + id + ".summary }}",
	}
}
