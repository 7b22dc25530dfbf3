package server

import (
	"bytes"
	"context"

	"errand/store"
	"errand/telemetry"
)

// metricRoutes serves any caller, so that a scraper needs no more than a viewer's token.
func (s *Server) metricRoutes(db *store.DB, metrics *telemetry.Metrics) {
	type text struct {
		Type string `header:"Content-Type" hidden:"true"`
		Body []byte
	}
	handle(s.api, "GET /metrics", "Get metrics", func(ctx context.Context, _ *none) (*text, error) {
		tasks, err := db.Census(ctx)
		if err != nil {
			return nil, err
		}
		var out bytes.Buffer
		metrics.Write(&out, tasks, s.Streams())
		return &text{"text/plain; version=0.0.4; charset=utf-8", out.Bytes()}, nil
	}, repliesWithText("text/plain", "Prometheus's text format"))
}
