package calendar

import (
	"cmp"
	"context"
	"slices"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
)

const (
	maxClashes = 20
	// clashHorizon is how far ahead a series is checked against other events.
	clashHorizon = 90 * 24 * time.Hour
)

// Saved is the event, or the first of its occurrences, as a write left it.
type Saved struct {
	UID     string  `json:"uid"`
	Start   string  `json:"start"`
	End     string  `json:"end"`
	Clashes []Clash `json:"clashes" jsonschema:"other events at the same time"`
	// Note is set when the write succeeded and the look for clashes did not.
	Note string `json:"note,omitempty"`
}

// Clash is an event that overlaps the one written.
type Clash struct {
	UID     string `json:"uid"`
	Summary string `json:"summary"`
	Start   string `json:"start"`
	End     string `json:"end"`
}

// saved reports on what a call wrote. Nothing that goes wrong here may fail a write that has happened.
func (s *Service) saved(ctx context.Context, call *tools.Call, on On, b book, e *ical.Event) Saved {
	shown, series := s.editor(call).Changed(e)
	event := eventsOf([]ical.Occurrence{shown})[0]
	out := Saved{UID: e.UID, Start: event.Start, End: event.End, Clashes: []Clash{}}
	if call.Host != nil && !call.Allowed(tools.Need{Action: "calendar_list", Resource: on.Name()}) {
		out.Note = "clashes were not checked: the rules do not allow reading this calendar"
		return out
	}
	mine, from, to := []ical.Occurrence{shown}, shown.Start, shown.End
	var errMine error
	if series {
		from = later(from, s.now())
		to = from.Add(clashHorizon)
		mine, errMine = e.Occurrences(from, to, call.Zone)
	}
	others, _, err := occurrences(ctx, b, from, to, call.Zone)
	if err = cmp.Or(errMine, err); err != nil {
		out.Note = "clashes were not checked: " + err.Error()
	}
	for _, o := range others {
		overlaps := func(m ical.Occurrence) bool {
			itself := o.UID == e.UID && (series || o.Start.Equal(m.Start))
			return !itself && m.Start.Before(o.End) && o.Start.Before(m.End)
		}
		if len(out.Clashes) < maxClashes && blocks(o) && slices.ContainsFunc(mine, overlaps) {
			clash := eventsOf([]ical.Occurrence{o})[0]
			out.Clashes = append(out.Clashes, Clash{clash.UID, clash.Summary, clash.Start, clash.End})
		}
	}
	return out
}
