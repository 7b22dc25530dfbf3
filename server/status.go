package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
)

// Status describes the server.
type Status struct {
	Version string  `json:"version"`
	Model   string  `json:"model" doc:"Empty until one is chosen"`
	Checks  []Check `json:"checks" nullable:"false" doc:"Only for admins"`
}

// Check is the state of something that the server depends on.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func statusRoutes(api huma.API, version string, parts Parts) {
	handle(api, "GET /api/status", "Get the server's status", func(ctx context.Context, _ *none) (*reply[Status], error) {
		status := Status{Version: version, Model: parts.Agent.Models.Settings().Model, Checks: []Check{}}
		if caller(ctx).IsAdmin() {
			status.Checks = parts.Checks(ctx)
		}
		return respond(status, nil)
	})
}
