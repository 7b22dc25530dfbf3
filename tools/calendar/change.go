package calendar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
)

const (
	maxClashes = 20
	// clashHorizon is how far ahead a series is checked against other events.
	clashHorizon = 90 * 24 * time.Hour
)

// Details are what creating and changing an event have in common.
type Details struct {
	End         string  `json:"end,omitempty" jsonschema:"a time; for whole days, the day after the last"`
	Location    *string `json:"location,omitempty"`
	Description *string `json:"description,omitempty"`
	Repeat      string  `json:"repeat,omitempty" jsonschema:"daily, weekdays, weekly, monthly, yearly, or a rule like FREQ=WEEKLY;COUNT=10"`
}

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

// change reads the arguments of a write. An assessment leaves out those that are not yet known.
// An end with no date falls on the start's day, or else on c's.
func (d Details) change(c clock, summary, start string, assessing bool) (change ical.Change, err error) {
	change = ical.Change{Location: d.Location, Description: d.Description}
	if strings.TrimSpace(summary) != "" {
		change.Summary = &summary
	}
	if assessing && c.day == "" && tools.IsUnknown(start) {
		c.day = "2000-01-01"
	}
	if change.Start, err = c.optional("start", start, assessing); err != nil {
		return change, err
	}
	if change.Start != nil {
		c.day = change.Start.Format(time.DateOnly)
	}
	if change.End, err = c.optional("end", d.End, assessing); err != nil {
		return change, err
	}
	if change.Start != nil && change.End != nil {
		err = ical.CheckOrder(*change.Start, *change.End)
	}
	if err == nil && d.Repeat != "" && (!assessing || !tools.IsUnknown(d.Repeat)) {
		change.Repeat, err = ruleOf(d.Repeat)
	}
	return change, invalid(err)
}

func ruleOf(repeat string) (*string, error) {
	rule := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(repeat)), "RRULE:")
	switch rule {
	case "NONE", "NEVER":
		return new(""), nil
	case "DAILY", "WEEKLY", "MONTHLY", "YEARLY":
		rule = "FREQ=" + rule
	case "WEEKDAYS":
		rule = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
	}
	if err := ical.CheckRule(rule); err != nil {
		return nil, fmt.Errorf("repeat: %w", err)
	}
	return &rule, nil
}

// editor's mark is the same for every attempt of a call.
func (s *Service) editor(call *tools.Call) ical.Editor {
	return ical.Editor{Zone: call.Zone, Now: s.now(), Mark: fmt.Sprintf("%.16x", sha256.Sum256([]byte(call.Task+"\n"+call.Key)))}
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
