package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/machine"
	"errand/tools"
)

// Tool is a tool's definition.
type Tool struct {
	Name        string       `json:"name"`
	Version     int          `json:"version"`
	Hash        string       `json:"hash"`
	Description string       `json:"description"`
	Effect      tools.Effect `json:"effect" enum:"pure,read,idempotent,once" doc:"The strongest that a call can have"`
	Input       any          `json:"input_schema"`
	Output      any          `json:"output_schema"`
	Unavailable string       `json:"unavailable,omitempty" doc:"Why it cannot be used, and what would enable it"`
}

func toolRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/tools", "List tools", func(ctx context.Context, in *struct {
		Workspace string `query:"workspace"`
	}) (*reply[List[Tool]], error) {
		offers, err := a.Offers(ctx, agent.Ask{Who: caller(ctx).Who(), Request: machine.Request{Workspace: in.Workspace}})
		items := make([]Tool, len(offers))
		for i, o := range offers {
			items[i] = Tool{o.Name, o.Version, o.Hash(), o.Description, o.Effect, o.Input, o.Output, o.Why}
		}
		return list(items, ""), err
	})
}
