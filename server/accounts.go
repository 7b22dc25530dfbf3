package server

import (
	"context"

	"errand/store"
)

// Health is the reply of a server that is up.
type Health struct {
	Status string `json:"status"`
}

// accountRoutes mounts the routes that need only the accounts and the rules.
func (s *Server) accountRoutes(db *store.DB) {
	dir := s.policy.Accounts
	handle(s.api, "GET /healthz", "Check health", func(context.Context, *none) (*reply[Health], error) {
		return respond(Health{"ok"}, nil)
	}, s.public)
	meRoutes(s.api, dir)
	userRoutes(s.api, dir)
	tokenRoutes(s.api, dir)
	linkRoutes(s.api, db, s.cfg.PublicURL)
	groupRoutes(s.api, dir)
	workspaceRoutes(s.api, dir)
	ruleRoutes(s.api, s.policy)
	grantRoutes(s.api, s.policy)
}

// found replies with a thing, or with 404 if it is nil.
func found[T any](thing *T, kind, name string) (*reply[*T], error) {
	if thing == nil {
		return nil, store.Missing(kind, name)
	}
	return respond(thing, nil)
}

// patch sets a field if the request gave it.
func patch[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}
