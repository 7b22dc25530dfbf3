package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
)

//go:embed update.md
var updateDoc string

// Changes are what to set in an event. What is left out stays.
type Changes struct {
	Summary string `json:"summary,omitempty"`
	Start   string `json:"start,omitempty" jsonschema:"like 2027-01-31T15:30"`
	Details
}

type updateIn struct {
	Which
	Changes
}

func (s *Service) updateTool() *tools.Tool {
	return tools.Define(tools.Spec[updateIn, Saved]{
		Info: tools.Info{Name: "calendar_update", Version: 1, Description: updateDoc, Effect: tools.Idempotent},
		Assess: func(ctx context.Context, env *tools.Env, in updateIn) (tools.Assessment, error) {
			a, err := s.assessEvent(ctx, env, "calendar_update", in.Which)
			a.Private, a.Outside = tools.Calendar, true   // its clashes
			c := clock{zone: env.Zone, day: "2000-01-01"} // the event's own day is not known here
			_, errArgs := in.change(c, in.Summary, in.Start, true)
			return a, cmp.Or(err, errArgs)
		},
		Run: func(ctx context.Context, call *tools.Call, in updateIn) (Saved, error) {
			return s.Update(ctx, call, in.Which, in.Changes)
		},
	})
}

// Update changes an event, one occurrence or a series. A time with no date stays on the occurrence's day.
func (s *Service) Update(ctx context.Context, call *tools.Call, which Which, changes Changes) (Saved, error) {
	b, e, err := s.fetch(ctx, call, which)
	if err != nil || e.event == nil {
		return Saved{}, cmp.Or(err, which.missing())
	}
	var edits []edit
	if editor := s.editor(call); !editor.Made(e.event) {
		if err := changes.apply(editor, e.event, which, call.Env); err != nil {
			return Saved{}, err
		}
		edits = []edit{e}
	}
	if err := s.commit(ctx, call, which.On, b, []string{e.uid}, edits); err != nil {
		return Saved{}, err
	}
	return s.saved(ctx, call, which.On, b, e.event), nil
}

func (c Changes) apply(editor ical.Editor, e *ical.Event, which Which, env *tools.Env) error {
	o, err := which.pick(e, env)
	if err != nil {
		return err
	}
	day := cmp.Or(o, new(e.First(env.Zone))).Start.Format(time.DateOnly)
	change, err := c.change(clock{zone: env.Zone, day: day}, c.Summary, c.Start, false)
	switch {
	case err != nil:
		return err
	case change == ical.Change{}:
		return invalid(errors.New("nothing to change: give summary, start, end, location, description or repeat"))
	case e.Series() && bool(which.Series):
		return invalid(editor.UpdateSeries(e, o, change))
	}
	return invalid(editor.Update(e, *o, change))
}
