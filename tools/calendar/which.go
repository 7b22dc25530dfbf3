package calendar

import (
	"context"
	"fmt"
	"strings"

	"errand/store"
	"errand/tools"
	"errand/tools/calendar/ical"
)

// Which names an event and, in a series, how much of it is meant.
type Which struct {
	UID        string `json:"uid"`
	Occurrence string `json:"occurrence,omitempty" jsonschema:"in a series, the start of the one that is meant"`
	Series     Flag   `json:"series,omitempty" jsonschema:"true for all of a series"`
	On
}

// Flag is a boolean that also decodes from the text that stands for a reference in an assessment.
type Flag bool

// UnmarshalJSON implements json.Unmarshaler.
func (f *Flag) UnmarshalJSON(data []byte) error {
	*f = string(data) == "true"
	return nil
}

func (w Which) uid() string { return strings.TrimSpace(w.UID) }

// fetch reads the event for an edit. Its event is nil if there is none.
func (s *Service) fetch(ctx context.Context, call *tools.Call, w Which) (book, edit, error) {
	e := edit{uid: w.uid()}
	b, err := s.openBook(ctx, call, w.On)
	if err != nil {
		return nil, e, err
	}
	found, err := b.get(ctx, []string{e.uid})
	if e.old = found[e.uid]; e.old.Text != "" {
		e.event, err = ical.Read(e.old.Text)
		err = invalid(err)
	}
	return b, e, err
}

func (w Which) missing() error {
	return kinded{fmt.Errorf("calendar %q has no event with uid %q: use a uid from calendar_list", w.Name(), w.uid()), store.ErrNotFound}
}

// pick returns the occurrence that is meant, or nil for a series that was named as a whole.
func (w Which) pick(e *ical.Event, env *tools.Env) (*ical.Occurrence, error) {
	when, err := clock{zone: env.Zone}.optional("occurrence", w.Occurrence, false)
	switch {
	case err != nil:
		return nil, err
	case !e.Series() && when == nil:
		return new(e.First(env.Zone)), nil
	case when != nil:
		o, err := e.Find(*when, env.Zone)
		if err != nil {
			return nil, kinded{err, store.ErrNotFound}
		}
		return &o, nil
	case !bool(w.Series):
		return nil, invalid(fmt.Errorf("%q is a series: give occurrence (the start of one) or series: true", e.Summary()))
	}
	return nil, nil
}
