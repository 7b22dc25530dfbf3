package calendar

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"errand/internal/wallclock"
	"errand/tools"
	"errand/tools/calendar/ical"
)

// Period names a stretch of a calendar.
type Period struct {
	From string `json:"from" jsonschema:"like 2027-01-31 or 2027-01-31T09:00"`
	To   string `json:"to" jsonschema:"not included: the day after the last, or a time"`
	On
}

func (s *Service) assessPeriod(ctx context.Context, env *tools.Env, tool string, in Period) (tools.Assessment, error) {
	// An unknown end stands in as one that fits any other.
	if tools.IsUnknown(in.From) {
		in.From = "1000-01-01"
	}
	if tools.IsUnknown(in.To) {
		in.To = "9000-12-31"
	}
	_, _, errPeriod := in.bounds(env.Zone, s.now())
	a, err := s.assess(ctx, env, tool, in.On, false)
	a.Private, a.Outside = tools.Calendar, true // invitations put strangers' words in a calendar
	return a, cmp.Or(err, errPeriod)
}

// bounds reads a period. One that would be empty because it ends on the day that it starts runs to that day's end.
func (p Period) bounds(zone *time.Location, now time.Time) (from, to ical.When, err error) {
	c := clock{zone: zone, now: now}
	if from, err = c.read("from", p.From); err != nil {
		return from, to, err
	}
	c.day = from.Format(time.DateOnly)
	if to, err = c.read("to", p.To); err != nil {
		return from, to, err
	}
	if to.Day && to.String() == c.day {
		to.Time = dayAt(to.Time, 24*time.Hour)
	}
	if to.Before(from.Time) {
		err = invalid(fmt.Errorf("to %s is before from %s", to, from))
	}
	return from, to, err
}

// dayAt is when the clock on t's day shows a time.
func dayAt(t time.Time, clock time.Duration) time.Time {
	return wallclock.At(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Add(clock), t.Location())
}
