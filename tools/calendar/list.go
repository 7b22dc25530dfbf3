package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
)

//go:embed list.md
var listDoc string

const (
	maxOccurrences = 100_000
	maxUnreadable  = 10
)

// Event is one occurrence.
type Event struct {
	UID         string `json:"uid"`
	Summary     string `json:"summary"`
	Start       string `json:"start"`
	End         string `json:"end" jsonschema:"for whole days, the day after the last"`
	AllDay      bool   `json:"all_day"`
	Recurring   bool   `json:"recurring"`
	Location    string `json:"location"`
	Description string `json:"description"`
}

// Gaps says what a read could not see.
type Gaps struct {
	Unreadable []string `json:"unreadable,omitempty" jsonschema:"events that are left out, and why"`
	NotChecked []string `json:"calendars_not_checked,omitempty"`
}

// Listing is the events of a period, by start.
type Listing struct {
	Events []Event `json:"events"`
	Gaps
}

func (s *Service) listTool() *tools.Tool {
	return tools.Define(tools.Spec[Period, Listing]{
		Info: tools.Info{Name: "calendar_list", Version: 1, Description: listDoc, Effect: tools.Read, Look: true},
		Assess: func(ctx context.Context, env *tools.Env, in Period) (tools.Assessment, error) {
			return s.assessPeriod(ctx, env, "calendar_list", in)
		},
		Run: s.List,
	})
}

// List returns the occurrences that overlap a period.
func (s *Service) List(ctx context.Context, call *tools.Call, in Period) (Listing, error) {
	from, to, err := in.bounds(call.Zone, s.now())
	if err != nil {
		return Listing{}, err
	}
	list, gaps, err := s.read(ctx, call, in.On, from.Time, to.Time)
	return Listing{eventsOf(list), gaps}, err
}

func (s *Service) read(ctx context.Context, call *tools.Call, on On, from, to time.Time) ([]ical.Occurrence, Gaps, error) {
	calendar, err := s.open(ctx, call, on, false)
	if err != nil {
		return nil, Gaps{}, err
	}
	list, unreadable, err := occurrences(ctx, calendar, from, to, call.Zone)
	return list, Gaps{unreadable, s.others(ctx, call.User, on)}, err
}

func occurrences(ctx context.Context, calendar source, from, to time.Time, zone *time.Location) (list []ical.Occurrence, unreadable []string, err error) {
	file, err := calendar.between(ctx, from, to)
	if err != nil {
		return nil, nil, err
	}
	size := 0
	for _, e := range file.Events {
		more, err := e.Occurrences(from, to, zone)
		for _, o := range more {
			size += len(o.UID) + len(o.Summary) + len(o.Location) + len(o.Description)
		}
		if list = append(list, more...); len(list) > maxOccurrences || size > MaxFile {
			err = fmt.Errorf("the period holds more than %d events or %d MB of text: ask for a shorter one", maxOccurrences, MaxFile>>20)
		}
		if err = cmp.Or(ctx.Err(), invalid(err)); err != nil {
			return nil, nil, err
		}
	}
	slices.SortFunc(list, func(a, b ical.Occurrence) int {
		return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.Summary, b.Summary), strings.Compare(a.UID, b.UID))
	})
	return list, faults(file), nil
}

func faults(file ical.File) (texts []string) {
	for i, err := range file.Unreadable {
		if i == maxUnreadable {
			return append(texts, fmt.Sprintf("and %d more", len(file.Unreadable)-i))
		}
		texts = append(texts, err.Error())
	}
	return texts
}

func eventsOf(list []ical.Occurrence) []Event {
	events := make([]Event, len(list))
	for i, o := range list {
		events[i] = Event{
			UID: o.UID, Summary: o.Summary, AllDay: o.AllDay, Recurring: o.Series, Location: o.Location, Description: o.Description,
			Start: ical.When{Time: o.Start, Day: o.AllDay}.String(), End: ical.When{Time: o.End, Day: o.AllDay}.String(),
		}
	}
	return events
}
