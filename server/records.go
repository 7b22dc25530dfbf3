package server

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/store"
)

const jsonLines = "application/x-ndjson"

// recordRoutes serves the journal in other shapes: trajectories and the audit list.
func recordRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/tasks/{id}/trajectory", "Export a task's trajectory", func(ctx context.Context, in *ByID) (*reply[agent.Trajectory], error) {
		t, err := a.Open(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		return respond(a.Trajectory(ctx, t))
	})

	handle(api, "GET /api/trajectories", "Export trajectories", func(ctx context.Context, in *TaskQuery) (*huma.StreamResponse, error) {
		filter, err := in.filter(caller(ctx))
		return &huma.StreamResponse{Body: func(c huma.Context) {
			c.SetHeader("Content-Type", jsonLines)
			if err := exportAll(ctx, a, filter, json.NewEncoder(c.BodyWriter())); err != nil {
				_ = problem(err) // logs the cause
				// An export that ended cleanly would pass for a whole one.
				panic(http.ErrAbortHandler)
			}
		}}, err
	}, func(op *huma.Operation) {
		lines := map[string]*huma.MediaType{jsonLines: {Schema: &huma.Schema{Type: huma.TypeString}}}
		op.Responses = map[string]*huma.Response{"200": {Description: "A line for each task, newest first", Content: lines}}
	})

	handle(api, "GET /api/audit", "List who approved and ran what", func(ctx context.Context, in *struct {
		User string `query:"user"`
		Newest
	}) (*reply[List[agent.Audit]], error) {
		if agent.Confined(ctx) != "" {
			return nil, huma.Error403Forbidden("the audit list is not for a token that lacks can_approve or has rules of its own")
		}
		before, err := in.before()
		if err != nil {
			return nil, err
		}
		page, next, err := a.Audits(ctx, in.User, before, in.Limit)
		if next == 0 {
			return list(page, ""), err
		}
		return list(page, strconv.FormatInt(next, 10)), err
	}, adminOnly)
}

func exportAll(ctx context.Context, a *agent.Agent, filter store.TaskFilter, out *json.Encoder) error {
	for page := (Newest{Limit: 200}); ; {
		rows, next, err := page.rows(ctx, a.DB, filter)
		if err != nil {
			return err
		}
		err = eachTask(ctx, a.DB, rows, func(t *journal.Task) error {
			trajectory, err := a.Trajectory(ctx, t)
			if err != nil {
				return err
			}
			if out.Encode(trajectory) != nil {
				return context.Canceled // the client has gone
			}
			return nil
		})
		if page.Cursor = next; err != nil || next == "" {
			return err
		}
	}
}
