package agent

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/store"
)

// Choice is a person's answer to a decision. Its caller has made sure that Who may approve.
type Choice struct {
	Who          permissions.Who
	Choice, Text string
	Plan         *plan.Plan
}

// Decide answers a decision. The first answer counts; a later one wraps machine.ErrTooLate.
func (a *Agent) Decide(ctx context.Context, id string, choice Choice) error {
	t, err := a.openOwn(ctx, choice.Who.User, machine.TaskOf(id))
	if seq, _ := strconv.Atoi(strings.TrimPrefix(id, machine.TaskOf(id)+"-")); errors.Is(err, store.ErrNotFound) || err == nil && (seq < 1 || seq > t.Seq) {
		return fmt.Errorf("decision %s: %w", id, store.ErrNotFound)
	} else if err != nil {
		return err
	}
	if _, err := t.Answerable(id, choice.Choice); err != nil {
		return err
	}
	// Nothing moves while a plan waits, so what is reviewed here still holds if the decision is still open.
	in := machine.Decide{ID: id, Choice: choice.Choice, Text: choice.Text, By: choice.Who.User}
	switch {
	case choice.Plan != nil && choice.Choice != "edit":
		return invalid("a plan goes only with the choice edit; %s would have ignored it", choice.Choice)
	case choice.Plan != nil:
		in.Proposal, err = a.review(ctx, t, choice.Plan, machine.Edited)
	case choice.Choice == "revise", choice.Choice == plan.Replan:
		// Taking the answer would only fail the task, which has other choices left.
		if _, err := a.Models.Client(t.Request.Model, true); err != nil {
			return invalid("the choice %s needs a model: %v", choice.Choice, err)
		}
	case choice.Choice == "approve":
		if in.Outdated = a.Gate.Outdated(ctx, t.Pending); in.Outdated != "" {
			in.Proposal, err = a.Gate.Review(ctx, t, t.Pending.Plan, machine.Reopened)
		}
	}
	if err != nil {
		return err
	}
	return a.Runner.Send(ctx, t.ID, in)
}

// CheckEdit reviews a plan as an edit for this decision, and answers nothing.
func (a *Agent) CheckEdit(ctx context.Context, user, id string, p *plan.Plan) error {
	t, err := a.openOwn(ctx, user, machine.TaskOf(id))
	if err == nil {
		_, err = a.review(ctx, t, p, machine.Edited)
	}
	return err
}
