package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/model"
)

// Settings are the model's settings, without its key.
type Settings struct {
	agent.ModelSettings
	HasKey    bool     `json:"has_key"`
	Fixed     bool     `json:"fixed" doc:"The server was started with a model, so this cannot change it"`
	Providers []string `json:"providers"`
}

// ModelTest is how a model answered.
type ModelTest struct {
	OK    bool   `json:"ok"`
	Reply string `json:"reply,omitempty"`
	Error string `json:"error,omitempty"`
}

func settingRoutes(api huma.API, models *agent.Models) {
	get := func(context.Context, *none) (*reply[Settings], error) {
		s := Settings{ModelSettings: models.Settings(), Fixed: models.Fixed, Providers: model.Providers()}
		s.HasKey, s.Key = s.Key != "", ""
		return respond(s, nil)
	}
	handle(api, "GET /api/settings", "Get the settings", get, adminOnly)

	handle(api, "PUT /api/settings", "Set the settings", func(ctx context.Context, in *struct{ Body agent.ModelSettings }) (*reply[Settings], error) {
		if err := models.Set(ctx, in.Body); err != nil {
			return nil, err
		}
		return get(ctx, nil)
	}, adminOnly)

	handle(api, "POST /api/settings/test", "Test a model", func(ctx context.Context, in *struct{ Body *agent.ModelSettings }) (*reply[ModelTest], error) {
		settings := models.Settings()
		patch(&settings, in.Body)
		text, err := models.Test(ctx, settings)
		if err != nil {
			return respond(ModelTest{Error: err.Error()}, nil)
		}
		return respond(ModelTest{OK: true, Reply: text}, nil)
	}, adminOnly, func(op *huma.Operation) { op.Description += " With no body, tests the current settings." })
}
