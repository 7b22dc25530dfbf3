package server

import (
	"context"

	"errand/agent/plan"
)

// planSchemaRoutes is open, because an editor that checks plan files sends no token.
func (s *Server) planSchemaRoutes() {
	handle(s.api, "GET /plan.schema.json", "Get the plan schema", func(context.Context, *none) (*reply[any], error) {
		schema := plan.Schema()
		schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "Errand plan"
		return respond[any](schema, nil)
	}, s.public)
}
