package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/store"
)

// ErrForbidden is wrapped when the caller's role does not allow something.
var ErrForbidden = errors.New("forbidden")

func forbidden(text string) error { return machine.Refuse(ErrForbidden, "%s", text) }

func (a *Agent) isViewer(name string) bool {
	user := a.Gate.Policy.Accounts.View().User(name)
	return user == nil || user.Role == store.Viewer
}

// Choice is a person's answer to a decision. Its caller has made sure that Who may approve.
type Choice struct {
	Who          permissions.Who
	Choice, Text string
	Plan         *plan.Plan
}

// Decide answers a decision. The first answer counts; a later one wraps machine.ErrTooLate.
func (a *Agent) Decide(ctx context.Context, id string, choice Choice) error {
	row, err := a.Own(ctx, choice.Who.User, machine.TaskOf(id))
	t := journal.New(a.DB, row)
	if err == nil {
		err = t.CatchUp(ctx)
	}
	if seq, _ := strconv.Atoi(strings.TrimPrefix(id, t.ID+"-")); errors.Is(err, store.ErrNotFound) || err == nil && (seq < 1 || seq > t.Seq) {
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
	row, err := a.Own(ctx, user, machine.TaskOf(id))
	t := journal.New(a.DB, row)
	if err == nil {
		err = t.CatchUp(ctx)
	}
	if err == nil {
		_, err = a.review(ctx, t, p, machine.Edited)
	}
	return err
}

// cancelWait is longer than the machine waits for a call to stop.
const cancelWait = 10 * time.Second

// Cancel stops one of the user's tasks, and returns it once it has ended.
func (a *Agent) Cancel(ctx context.Context, user, id string) (*journal.Task, error) {
	row, err := a.Own(ctx, user, id)
	if err == nil {
		err = a.Runner.Send(ctx, id, machine.Cancel{By: user})
	}
	if err != nil {
		return nil, err
	}
	t := journal.New(a.DB, row)
	if err := t.CatchUp(ctx); err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, cancelWait)
	defer stop()
	return t, a.Await(ctx, t, func() bool { return t.Result != nil })
}

// Amend changes a queued task's priority or blockers. Nil leaves one as it is.
func (a *Agent) Amend(ctx context.Context, user, id string, priority *int, blockedBy *[]string) error {
	if _, err := a.Own(ctx, user, id); err != nil {
		return err
	}
	t, err := journal.Load(ctx, a.DB, id)
	if err != nil {
		return err
	}
	in := machine.Amend{Priority: t.Request.Priority, BlockedBy: t.Request.BlockedBy}
	if priority != nil {
		in.Priority = *priority
	}
	if blockedBy != nil {
		if in.BlockedBy = *blockedBy; slices.Contains(in.BlockedBy, id) {
			return invalid("a task cannot wait for itself: that is a cycle")
		}
		if err := a.checkBlockers(ctx, user, in.BlockedBy); err != nil {
			return err
		}
	}
	return a.Runner.Send(ctx, id, in)
}
