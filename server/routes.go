package server

import (
	"context"

	"errand/agent"
	"errand/telemetry"
	"errand/tools/calendar"
	"errand/tools/connection"
)

// Parts are what the routes serve.
type Parts struct {
	Agent     *agent.Agent
	Vault     *connection.Vault
	Calendars *calendar.Service
	Metrics   *telemetry.Metrics
	// Checks examines what the server depends on.
	Checks func(context.Context) []Check
}

// New returns the server with all its routes.
func New(cfg Config, parts Parts) (*Server, error) {
	a := parts.Agent
	s, err := newFrame(cfg, a.Gate.Policy)
	if err != nil {
		return nil, err
	}
	s.accountRoutes(a.DB)
	s.submitRoutes(a)
	taskRoutes(s.api, a)
	outputRoutes(s.api, a)
	s.eventRoutes(a)
	decisionRoutes(s.api, a)
	conversationRoutes(s.api, a)
	poolRoutes(s.api, a)
	routineRoutes(s.api, a)
	recordRoutes(s.api, a)
	toolRoutes(s.api, a)
	settingRoutes(s.api, a.Models)
	statusRoutes(s.api, cfg.Version, parts)
	fileRoutes(s.api, a.Undo, cfg.MaxUpload)
	calendarRoutes(s.api, parts.Calendars)
	memoryRoutes(s.api, a.DB)
	connectionRoutes(s.api, parts.Vault)
	s.metricRoutes(a.DB, parts.Metrics)
	s.protocolRoutes(a)
	s.planSchemaRoutes()
	s.describeEvents()
	s.describeNoPlan()
	s.describeProblems()
	s.pageRoutes()
	return s, nil
}
