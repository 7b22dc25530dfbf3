package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/plan"
	"errand/agent/schedule"
	"errand/store"
)

// Routine is an approved plan that can run again.
type Routine struct {
	ID            string          `json:"id"`
	Name          string          `json:"name"`
	Workspace     string          `json:"workspace"`
	Plan          json.RawMessage `json:"plan"`
	PlanHash      string          `json:"plan_hash" doc:"What was approved"`
	Inputs        json.RawMessage `json:"inputs,omitempty"`
	Schedule      string          `json:"schedule,omitempty"`
	ScheduleWords string          `json:"schedule_words,omitempty"`
	Timezone      string          `json:"timezone"`
	NextRun       time.Time       `json:"next_run,omitzero"`
	NextRuns      []time.Time     `json:"next_runs,omitempty"`
	Paused        string          `json:"paused,omitempty" doc:"Why its schedule is off"`
	Failures      int             `json:"failures" doc:"In a row"`
	LastError     string          `json:"last_error,omitempty"`
}

// RoutineFields are what an owner sets. A new routine needs a plan.
type RoutineFields struct {
	Name      *string   `json:"name,omitempty" maxLength:"200"`
	Plan      rawPlan   `json:"plan,omitempty"`
	Inputs    rawObject `json:"inputs,omitempty"`
	Schedule  *string   `json:"schedule,omitempty" doc:"Five-field cron. Empty means that it runs only by hand"`
	Timezone  *string   `json:"timezone,omitempty"`
	Workspace *string   `json:"workspace,omitempty"`
	Paused    *bool     `json:"paused,omitempty"`
}

func showRoutine(a *agent.Agent, r store.Routine) Routine {
	v := Routine{
		ID: r.ID, Name: r.Name, Workspace: r.Workspace, Plan: r.Plan, PlanHash: r.PlanHash, Inputs: r.Inputs, Schedule: r.Schedule,
		Timezone: r.Timezone, NextRuns: a.NextRuns(&r, time.Now(), 3), Paused: r.Paused, Failures: r.Failures, LastError: r.LastError,
	}
	if zone, err := a.Gate.Zone(r.Timezone); err == nil {
		v.NextRun = r.NextRun.In(zone)
	}
	if r.Schedule != "" {
		v.ScheduleWords = schedule.Words(r.Schedule)
	}
	return v
}

// saveRoutine needs one who may approve, as saving is approving.
func saveRoutine(ctx context.Context, a *agent.Agent, id string, in *RoutineFields) (_ *reply[Routine], err error) {
	change := agent.RoutineChange{Name: in.Name, Schedule: in.Schedule, Timezone: in.Timezone, Workspace: in.Workspace, Paused: in.Paused}
	if err = caller(ctx).NeedApprover(); err == nil {
		change.Inputs, err = in.Inputs.fields()
	}
	if err == nil && id != "" {
		err = mayChange(ctx, a, id)
	}
	if err != nil {
		return nil, err
	}
	if change.Plan, err = in.Plan.decode(); err != nil {
		return nil, in.Plan.diagnose(err, func(p *plan.Plan) error {
			change.Plan = p
			return a.CheckRoutine(ctx, caller(ctx).Who(), id, change)
		})
	}
	r, err := a.SaveRoutine(ctx, caller(ctx).Who(), id, change)
	if err != nil {
		return nil, err
	}
	return respond(showRoutine(a, r), nil)
}

// mayChange keeps a limited token from the routines that it did not save, which run with more than it has.
func mayChange(ctx context.Context, a *agent.Agent, id string) error {
	r, err := a.DB.Routine(ctx, caller(ctx).Name, id)
	if err == nil && !agent.Reaches(ctx, r.Token) {
		return huma.Error403Forbidden("a token that lacks can_approve or has rules of its own can change only the routines that it saved")
	}
	return err
}

func routineRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/routines", "List routines", func(ctx context.Context, in *Paging) (*reply[List[Routine]], error) {
		rows, err := a.DB.RoutinesAfter(ctx, caller(ctx).Name, in.Cursor.key, in.Limit+1)
		page := paged(rows, *in, func(r store.Routine) string { return r.ID }).Body
		var items []Routine
		for _, r := range page.Items {
			items = append(items, showRoutine(a, r))
		}
		return list(items, page.Next), err
	})

	handle(api, "POST /api/routines", "Save a routine", func(ctx context.Context, in *struct{ Body RoutineFields }) (*reply[Routine], error) {
		return saveRoutine(ctx, a, "", &in.Body)
	}, created)

	handle(api, "GET /api/routines/{id}", "Get a routine", func(ctx context.Context, in *ByID) (*reply[Routine], error) {
		r, err := a.DB.Routine(ctx, caller(ctx).Name, in.ID)
		return respond(showRoutine(a, r), err)
	})

	handle(api, "PATCH /api/routines/{id}", "Change a routine", func(ctx context.Context, in *struct {
		ByID
		Body RoutineFields
	}) (*reply[Routine], error) {
		return saveRoutine(ctx, a, in.ID, &in.Body)
	})

	handle(api, "DELETE /api/routines/{id}", "Delete a routine", func(ctx context.Context, in *ByID) (*none, error) {
		if err := mayChange(ctx, a, in.ID); err != nil {
			return nil, err
		}
		return nil, a.DB.DeleteRoutine(ctx, caller(ctx).Name, in.ID)
	})

	handle(api, "POST /api/routines/{id}/run", "Run a routine", func(ctx context.Context, in *struct {
		ByID
		Body *struct {
			Inputs rawObject `json:"inputs,omitempty"`
		}
	}) (_ *reply[agent.Task], err error) {
		var inputs map[string]any
		if in.Body != nil {
			if inputs, err = in.Body.Inputs.fields(); err != nil {
				return nil, err
			}
		}
		id, err := a.RunRoutine(ctx, caller(ctx).Who(), in.ID, inputs)
		return showMade(ctx, a, id, err)
	}, created)
}
