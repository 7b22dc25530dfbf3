package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"errand/tools"
)

//go:embed delete.md
var deleteDoc string

type deleteOut struct {
	UID string `json:"uid"`
}

var errBoth = invalid(errors.New("give occurrence to delete one or series: true to delete all, not both"))

func (s *Service) deleteTool() *tools.Tool {
	return tools.Define(tools.Spec[Which, deleteOut]{
		Info: tools.Info{Name: "calendar_delete", Version: 1, Description: deleteDoc, Effect: tools.Idempotent},
		Assess: func(ctx context.Context, env *tools.Env, in Which) (tools.Assessment, error) {
			if in.Series && in.Occurrence != "" {
				return tools.Assessment{}, errBoth
			}
			a, err := s.assessEvent(ctx, env, "calendar_delete", in)
			a.Private, a.Outside = tools.Calendar, true // its errors describe the event
			return a, err
		},
		Run: func(ctx context.Context, call *tools.Call, in Which) (deleteOut, error) {
			return deleteOut{in.uid()}, s.Delete(ctx, call, in)
		},
	})
}

// Delete removes an event, one occurrence or a series.
func (s *Service) Delete(ctx context.Context, call *tools.Call, which Which) error {
	if which.Series && which.Occurrence != "" {
		return errBoth
	}
	b, e, err := s.fetch(ctx, call, which)
	if err != nil {
		return err
	}
	editor, uids := s.editor(call), []string{e.uid}
	if e.event == nil {
		// An earlier attempt left a record only if it found the event.
		if earlier, err := s.db.ChangesOfCall(ctx, call.Task, call.Key); err != nil || len(earlier) == 0 {
			return cmp.Or(err, which.missing())
		}
	}
	if e.event == nil || editor.Made(e.event) {
		return s.commit(ctx, call, which.On, b, uids, nil)
	}
	o, err := which.pick(e.event, call.Env)
	if err != nil {
		return err
	}
	if o == nil || !e.event.Series() {
		e.event = nil
	} else if err := editor.Drop(e.event, *o); err != nil {
		return invalid(err)
	}
	return s.commit(ctx, call, which.On, b, uids, []edit{e})
}
