package server

import (
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/store"
)

// Choice answers a decision.
type Choice struct {
	Choice string  `json:"choice" doc:"One of the decision's choices"`
	Text   string  `json:"text,omitempty" doc:"For revise and answer"`
	Plan   rawPlan `json:"plan,omitempty" doc:"For edit"`
}

func decisionRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/decisions", "List open decisions", func(ctx context.Context, in *Newest) (*reply[List[agent.Decision]], error) {
		filter := store.TaskFilter{Owner: caller(ctx).Name, Status: string(machine.Waiting)}
		return listOf(ctx, a.DB, *in, filter, func(t *journal.Task) ([]agent.Decision, error) { return a.Decisions(ctx, t) })
	})

	handle(api, "GET /api/decisions/{id}", "Get an open decision", func(ctx context.Context, in *ByID) (*reply[agent.Decision], error) {
		t, err := a.Open(ctx, caller(ctx).Name, machine.TaskOf(in.ID))
		if err != nil {
			return nil, err
		}
		open, err := a.Decisions(ctx, t)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(open, func(d agent.Decision) bool { return d.ID == in.ID })
		if i < 0 {
			return nil, store.Missing("open decision", in.ID)
		}
		return respond(open[i], nil)
	})

	handle(api, "POST /api/decisions/{id}", "Answer a decision", func(ctx context.Context, in *struct {
		ByID
		Body Choice
	}) (*reply[agent.Task], error) {
		c := caller(ctx)
		if err := c.NeedApprover(); err != nil {
			return nil, err
		}
		edited, err := in.Body.Plan.decode()
		if err != nil {
			return nil, in.Body.Plan.diagnose(err, func(p *plan.Plan) error { return a.CheckEdit(ctx, c.Name, in.ID, p) })
		}
		err = a.Decide(ctx, in.ID, agent.Choice{Who: c.Who(), Choice: in.Body.Choice, Text: in.Body.Text, Plan: edited})
		return showMade(ctx, a, machine.TaskOf(in.ID), err)
	}, func(op *huma.Operation) { op.Description = "The first answer counts. One to a closed decision is 409." })
}
