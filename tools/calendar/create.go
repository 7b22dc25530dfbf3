package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"errand/tools"
)

//go:embed create.md
var createDoc string

// NewEvent is an event to create.
type NewEvent struct {
	Summary string `json:"summary"`
	Start   string `json:"start" jsonschema:"like 2027-01-31T15:30, or 2027-01-31 for a whole day"`
	Details
	On
}

func (s *Service) createTool() *tools.Tool {
	return tools.Define(tools.Spec[NewEvent, Saved]{
		Info: tools.Info{Name: "calendar_create", Version: 1, Description: createDoc, Effect: tools.Idempotent},
		Assess: func(ctx context.Context, env *tools.Env, in NewEvent) (tools.Assessment, error) {
			a, err := s.assess(ctx, env, "calendar_create", in.On, true)
			a.Private, a.Outside = tools.Calendar, true // its clashes
			_, errArgs := in.change(clock{zone: env.Zone}, in.Summary, in.Start, true)
			return a, cmp.Or(err, errArgs)
		},
		Run: s.Create,
	})
}

// Create adds an event. Its uid comes from the call's key, so every attempt makes the same one.
func (s *Service) Create(ctx context.Context, call *tools.Call, in NewEvent) (Saved, error) {
	change, err := in.change(clock{zone: call.Zone}, in.Summary, in.Start, false)
	if err != nil {
		return Saved{}, err
	}
	if change.Summary == nil || change.Start == nil {
		return Saved{}, invalid(errors.New("an event needs a summary and a start"))
	}
	editor := s.editor(call)
	e, err := editor.New(editor.Mark+"@errand", change)
	if err != nil {
		return Saved{}, invalid(err)
	}
	b, err := s.openBook(ctx, call, in.On)
	if err != nil {
		return Saved{}, err
	}
	uids := []string{e.UID}
	made, err := b.get(ctx, uids)
	if err != nil {
		return Saved{}, err
	}
	var edits []edit
	if len(made) == 0 {
		edits = []edit{{uid: e.UID, event: e}}
	}
	if err := s.commit(ctx, call, in.On, b, uids, edits); err != nil {
		return Saved{}, err
	}
	return s.saved(ctx, call, in.On, b, e), nil
}
