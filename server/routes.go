package server

import (
	"errand/permissions"
	"errand/store"
)

// New returns the server with all its routes.
func New(cfg Config, db *store.DB, policy *permissions.Policy) (*Server, error) {
	s, err := newFrame(cfg, policy)
	if err != nil {
		return nil, err
	}
	s.accountRoutes(db)
	return s, nil
}
