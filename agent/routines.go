package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/agent/schedule"
	"errand/permissions"
	"errand/store"
)

// RoutineChange holds the fields of a routine that its owner sets. Those left nil stay as they are.
type RoutineChange struct {
	Name, Schedule, Timezone, Workspace *string
	Plan                                *plan.Plan
	Inputs                              map[string]any
	Paused                              *bool
}

func (c *RoutineChange) altersRuns() bool {
	return c.Plan != nil || c.Schedule != nil || c.Timezone != nil || c.Workspace != nil || c.Inputs != nil
}

// SaveRoutine changes a routine, or adds one if id is "". That approves its plan's hash, so Who must be one who may approve.
func (a *Agent) SaveRoutine(ctx context.Context, who permissions.Who, id string, change RoutineChange) (r store.Routine, err error) {
	if id != "" {
		return a.updateRoutine(ctx, who.User, id, func(r *store.Routine) error { return a.applyChange(ctx, who, r, change, time.Now()) })
	}
	r = store.Routine{ID: NewID(), Owner: who.User}
	if err := a.applyChange(ctx, who, &r, change, time.Now()); err != nil {
		return r, err
	}
	return r, a.DB.AddRoutine(ctx, &r)
}

// CheckRoutine finds what SaveRoutine would refuse, and saves nothing.
func (a *Agent) CheckRoutine(ctx context.Context, who permissions.Who, id string, change RoutineChange) (err error) {
	r := store.Routine{ID: NewID(), Owner: who.User}
	if id != "" {
		if r, err = a.DB.Routine(ctx, who.User, id); err != nil {
			return err
		}
	}
	return a.applyChange(ctx, who, &r, change, time.Now())
}

func (a *Agent) updateRoutine(ctx context.Context, user, id string, edit func(*store.Routine) error) (store.Routine, error) {
	for {
		r, err := a.DB.Routine(ctx, user, id)
		if err == nil {
			err = edit(&r)
		}
		if err == nil {
			err = a.DB.UpdateRoutine(ctx, &r)
		}
		if !errors.Is(err, store.ErrBehind) {
			return r, err
		}
	}
}

func (a *Agent) applyChange(ctx context.Context, who permissions.Who, r *store.Routine, change RoutineChange, now time.Time) (err error) {
	was := r.RoutineBody
	if change.Plan != nil && change.Plan.Schedule != "" {
		r.Schedule = change.Plan.Schedule
	}
	for field, value := range map[*string]*string{&r.Name: change.Name, &r.Schedule: change.Schedule, &r.Timezone: change.Timezone, &r.Workspace: change.Workspace} {
		if value != nil {
			*field = strings.TrimSpace(*value)
		}
	}
	if change.Inputs != nil {
		r.Inputs, _ = journal.Marshal(change.Inputs) // came from JSON
	}
	if change.Paused != nil {
		if r.Paused, r.Failures = "", 0; *change.Paused {
			r.Paused = "paused by " + who.User
		}
	}
	// Renaming or pausing approves nothing, and must work even if the plan no longer would.
	if change.altersRuns() {
		if err := a.approveRoutine(ctx, who, r, change.Plan); err != nil {
			return err
		}
	}
	if r.Plan == nil {
		return invalid("a routine needs a plan")
	}
	// Any other change must leave a run that is due to be made.
	if r.Schedule != was.Schedule || r.Timezone != was.Timezone || r.Paused != was.Paused {
		a.reschedule(r, now)
	}
	return nil
}

func (a *Agent) reschedule(r *store.Routine, now time.Time) {
	r.NextRun = time.Time{}
	if runs := a.NextRuns(r, now, 1); len(runs) > 0 {
		r.NextRun = runs[0]
	}
}

// approveRoutine checks the routine as a run would be, and stores a new plan with its hash.
func (a *Agent) approveRoutine(ctx context.Context, who permissions.Who, r *store.Routine, newPlan *plan.Plan) (err error) {
	if newPlan != nil {
		bare := *newPlan
		bare.Schedule = ""
		r.Plan, _ = journal.Marshal(&bare) // came from JSON
	} else if r.Plan == nil {
		return invalid("a routine needs a plan")
	}
	ask, err := routineAsk(r, who, nil)
	if err != nil {
		return err
	}
	if _, err := a.Gate.Zone(r.Timezone); err != nil {
		return invalid("timezone %q is not an IANA zone such as Europe/Brussels", r.Timezone)
	}
	t, err := a.draft(ask)
	if err != nil {
		return err
	}
	proposal, err := a.Gate.Review(ctx, t, ask.Plan, machine.Supplied)
	if err != nil {
		return err
	}
	if r.Schedule != "" {
		scheduled := *ask.Plan
		scheduled.Schedule = r.Schedule
		if _, err := a.Gate.Review(ctx, t, &scheduled, machine.Supplied); err != nil {
			return err
		}
	}
	if r.Name = cmp.Or(r.Name, titleOf(ask.Plan.Summary), "Routine"); newPlan != nil {
		r.PlanHash = proposal.Hash
	}
	r.Token, r.Workspace, r.Timezone = who.Token, t.Request.Workspace, t.Request.Zone
	return nil
}

func routineAsk(r *store.Routine, who permissions.Who, inputs map[string]any) (Ask, error) {
	ask := Ask{Who: who, Goal: r.Name, Plan: &plan.Plan{}, approved: r.PlanHash}
	ask.Routine, ask.Workspace, ask.Zone, ask.Approve = r.ID, r.Workspace, r.Timezone, machine.ApproveAll
	saved, _ := plan.DecodeValue(r.Inputs)
	if ask.Inputs, _ = saved.(map[string]any); ask.Inputs == nil {
		ask.Inputs = map[string]any{}
	}
	maps.Copy(ask.Inputs, inputs)
	return ask, json.Unmarshal(r.Plan, ask.Plan)
}

// NextRuns lists a routine's next scheduled runs after a time.
func (a *Agent) NextRuns(r *store.Routine, after time.Time, n int) []time.Time {
	zone, err := a.Gate.Zone(r.Timezone)
	if r.Schedule == "" || r.Paused != "" || err != nil {
		return nil
	}
	runs, _ := schedule.Next(r.Schedule, zone, after, n) // checked when it was saved
	return runs
}

// routineOf makes the routine that a task's approved plan describes, and the answer that says so.
func (a *Agent) routineOf(ctx context.Context, t *journal.Task, now time.Time) (*store.Routine, string, error) {
	r, request := &store.Routine{ID: t.ID, Owner: t.Request.User}, &t.Request
	name := titleOf(cmp.Or(t.Approved.Plan.Summary, t.Goal))
	change := RoutineChange{Name: &name, Timezone: &request.Zone, Workspace: &request.Workspace, Plan: t.Approved.Plan, Inputs: request.Inputs}
	if err := a.applyChange(ctx, permissions.Who{User: request.User, Token: request.Token}, r, change, now); err != nil {
		return nil, "", err
	}
	return r, fmt.Sprintf("Saved as a routine. It runs %s, next on %s.", schedule.Words(r.Schedule), r.NextRun.Format("Monday 2 January at 15:04")), nil
}
