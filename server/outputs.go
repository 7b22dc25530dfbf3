package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/plan"
	"errand/store"
	"errand/tools/undo"
)

// Rendered is Markdown as sanitised HTML.
type Rendered struct {
	HTML string `json:"html"`
}

// Difference is a unified diff, or one line that says why there is none.
type Difference struct {
	Diff string `json:"diff"`
}

func stepOutput(ctx context.Context, t *journal.Task, id string) (json.RawMessage, error) {
	st := t.Step(id)
	if st == nil {
		return nil, store.Missing("approved step", id)
	}
	output, err := t.Output(ctx, id)
	if errors.Is(err, journal.ErrUnknownOutput) {
		return nil, huma.Error404NotFound(err.Error())
	} else if errors.Is(err, plan.ErrSkipped) {
		return nil, huma.Error404NotFound(fmt.Sprintf("step %s is %s, so it has no output", id, st.Status))
	} else if err != nil {
		return nil, err
	}
	return journal.Marshal(output)
}

// outputRoutes serves the whole of what a task and its events only preview.
func outputRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/tasks/{id}/steps/{step}/output", "Get a step's output", func(ctx context.Context, in *struct {
		ByID
		Step string `path:"step"`
	}) (*reply[json.RawMessage], error) {
		t, err := a.Open(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		return respond(stepOutput(ctx, t, in.Step))
	})

	handle(api, "GET /api/tasks/{id}/values/{hash}", "Get a value that an event cut", func(ctx context.Context, in *struct {
		ByID
		Hash string `path:"hash"`
	}) (*reply[json.RawMessage], error) {
		row, err := a.Visible(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		return respond[json.RawMessage](a.DB.Blob(ctx, row.N, in.Hash))
	})

	handle(api, "POST /api/tasks/{id}/render", "Render a task's Markdown", func(ctx context.Context, in *struct {
		ByID
		Body struct {
			Text string `json:"text"`
		}
	}) (*reply[Rendered], error) {
		t, err := a.Open(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		return respond(Rendered{renderMarkdown(in.Body.Text, a.Vouched(ctx, t))}, nil)
	})

	handle(api, "GET /api/tasks/{id}/diff", "Show how a task changed a file", func(ctx context.Context, in *struct {
		ByID
		Path string `query:"path" required:"true"`
	}) (*reply[Difference], error) {
		c := caller(ctx)
		row, err := a.Own(ctx, c.Name, in.ID)
		if err != nil {
			return nil, err
		}
		if err := c.may(row.Workspace, "file_read", in.Path); err != nil {
			return nil, err
		}
		diff, err := a.Undo.Diff(ctx, row.ID, in.Path)
		if errors.Is(err, undo.ErrExpired) {
			err = huma.Error410Gone(err.Error())
		}
		return respond(Difference{diff}, err)
	})
}
