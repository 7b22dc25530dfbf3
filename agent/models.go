package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/permissions"
	"errand/store"
	"errand/tools/connection"
)

const (
	modelSetting = "model"
	maxClients   = 64 // tasks may name any model
)

// ModelSettings say which models to use.
type ModelSettings struct {
	Model      string `json:"model" doc:"PROVIDER/NAME"`
	Planner    string `json:"planner_model,omitempty" doc:"For planning and review, if another"`
	URL        string `json:"model_url,omitempty"`
	Context    int    `json:"model_context,omitempty" minimum:"0" doc:"The window, in tokens"`
	Structured bool   `json:"model_structured,omitempty" doc:"Use schema-constrained output in place of function tools"`
	Key        string `json:"model_key,omitempty" doc:"Never returned. If left out, the stored key is kept for the same provider and address"`
}

// Models holds the model settings, and a client for each model in use.
type Models struct {
	// Fixed says that flags set the model, so the API cannot.
	Fixed bool

	db   *store.DB
	key  *connection.Key
	base model.Config

	mu       sync.Mutex
	settings ModelSettings
	clients  map[string]*model.Client
}

// NewModels uses the given settings if they name a model, and otherwise those that were stored. base has the time-outs.
func NewModels(ctx context.Context, db *store.DB, key *connection.Key, given ModelSettings, base model.Config) (*Models, error) {
	m := &Models{Fixed: given.Model != "", db: db, key: key, base: base, settings: given, clients: map[string]*model.Client{}}
	if m.Fixed {
		return m, m.check(given)
	}
	return m, m.Reload(ctx)
}

// Reload reads the stored settings.
func (m *Models) Reload(ctx context.Context) error {
	if m.Fixed {
		return nil
	}
	var s ModelSettings
	err := m.db.Setting(ctx, modelSetting, &s)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		s.Key, err = m.key.Open(modelSetting, s.Key)
	}
	if err != nil {
		return fmt.Errorf("read the model's settings: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s != m.settings {
		m.settings, m.clients = s, map[string]*model.Client{}
	}
	return nil
}

// Settings returns the current settings, key included.
func (m *Models) Settings() ModelSettings {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.settings
}

func (m *Models) config(s ModelSettings) model.Config {
	c := m.base
	c.Model, c.URL, c.Key, c.Context, c.Structured = s.Model, s.URL, s.Key, s.Context, s.Structured
	return c
}

func (m *Models) check(s ModelSettings) error {
	for _, name := range []string{s.Model, s.Planner} {
		if _, err := model.New(m.config(s).For(name)); err != nil {
			return invalid("%v", err)
		}
	}
	return nil
}

// withKey fills in the stored key, but never for another address than the one that it was entered for.
func (m *Models) withKey(s ModelSettings) ModelSettings {
	if old := m.config(m.Settings()).For(s.Model); old.URL == s.URL {
		s.Key = cmp.Or(s.Key, old.Key)
	}
	return s
}

// Set stores new settings.
func (m *Models) Set(ctx context.Context, s ModelSettings) error {
	if m.Fixed {
		return tooLate("the model is set by --model; start the server without it to choose one here")
	}
	s = m.withKey(s)
	if err := m.check(s); err != nil {
		return err
	}
	s.Key = m.key.Seal(modelSetting, s.Key)
	if err := m.db.SetSetting(ctx, modelSetting, s); err != nil {
		return err
	}
	return m.Reload(ctx)
}

// Test asks the model in some settings for a word, and returns its reply.
func (m *Models) Test(ctx context.Context, s ModelSettings) (string, error) {
	client, err := model.New(m.config(m.withKey(s)))
	if err != nil {
		return "", err
	}
	reply, err := client.Generate(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Reply with one word: ready"}}})
	return reply.Text, err
}

// Client returns the named model's client. With no name it is the default model, or the planner's.
func (m *Models) Client(name string, planning bool) (*model.Client, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if planning {
		name = cmp.Or(name, m.settings.Planner)
	}
	if name = cmp.Or(name, m.settings.Model); name == "" {
		return nil, errors.New("no model is set yet; an admin can choose one in the page, or start the server with --model")
	}
	if m.clients[name] == nil {
		client, err := model.New(m.config(m.settings).For(name))
		if err != nil {
			return nil, err
		}
		if len(m.clients) >= maxClients {
			clear(m.clients)
		}
		m.clients[name] = client
	}
	return m.clients[name], nil
}

// model returns a task's model, unless its token has ended or its owner has used up the day's tokens.
func (a *Agent) model(ctx context.Context, r *machine.Request, planning bool) (*model.Client, error) {
	if err := a.Gate.Policy.Alive(permissions.Who{User: r.User, Token: r.Token}); err != nil {
		return nil, err
	}
	if user := a.Gate.Policy.Accounts.View().User(r.User); user != nil && user.DailyTokens > 0 {
		used, err := a.DB.TokensUsed(ctx, r.User, today())
		if err != nil {
			return nil, err
		}
		if used >= user.DailyTokens {
			return nil, fmt.Errorf("%s has reached the limit of %d model tokens a day (daily_tokens); it starts anew at midnight UTC", r.User, user.DailyTokens)
		}
	}
	return a.Models.Client(r.Model, planning)
}

// today is in UTC, because users choose their own zone and could otherwise choose a new day.
func today() string { return time.Now().UTC().Format(time.DateOnly) }
