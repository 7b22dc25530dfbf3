// Package schedule says when a cron schedule is due, and what it means in words. It has no clock.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"errand/internal/wallclock"
)

const (
	form      = `write minute, hour, day, month and weekday, as in "0 8 * * 1-5"`
	maxLength = 500
	allHours  = 1<<24 - 1
)

// Check says what is wrong with a schedule, if anything is.
func Check(spec string) error {
	parsed, err := parse(spec)
	if err == nil && parsed.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return fmt.Errorf("%q names a day that never comes", spec)
	}
	return err
}

func parse(spec string) (*cron.SpecSchedule, error) {
	// The library would also take a zone of the schedule's own, or an interval.
	if len(strings.Fields(spec)) != 5 || len(spec) > maxLength || strings.ContainsAny(spec, "@=") {
		return nil, fmt.Errorf("%.80q does not have the five fields of cron; %s", spec, form)
	}
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom).Parse(spec)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New(form)
	}
	return fields, nil
}

// Next returns the first n runs after a time. A time of day runs once: if the clocks skip it in spring it runs as
// they jump, and if they repeat it in autumn it runs the first time round. What runs in every hour keeps its pace.
func Next(spec string, zone *time.Location, after time.Time, n int) ([]time.Time, error) {
	parsed, err := parse(spec)
	if err != nil {
		return nil, err
	}
	next := nextTimeOfDay
	if parsed.Hour&allHours == allHours {
		next = nextInAnyHour
	}
	var runs []time.Time
	for at := after.In(zone); len(runs) < n; runs = append(runs, at) {
		if at = next(parsed, at); at.IsZero() {
			break
		}
	}
	return runs, nil
}

// nextTimeOfDay runs cron on a clock with no daylight saving, and places its times in the zone.
func nextTimeOfDay(s cron.Schedule, after time.Time) time.Time {
	for wall := s.Next(wallclock.Of(after)); !wall.IsZero(); wall = s.Next(wall) {
		if at := firstAt(wall, after.Location()); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// nextInAnyHour finds the next moment at which the clocks really show one of the schedule's times.
func nextInAnyHour(s cron.Schedule, after time.Time) time.Time {
	for period := after; ; {
		wall := s.Next(after.UTC().Add(offset(period)))
		if wall.IsZero() {
			return wall
		}
		at := wall.Add(-offset(period)).In(after.Location())
		if _, period = bounds(period); period.IsZero() || at.Before(period) {
			return at
		}
		after = period.Add(-time.Second)
	}
}

// bounds is ZoneBounds. Where a rule and not a table gives the zone, that ends a leap year a day early, even before t.
func bounds(t time.Time) (start, end time.Time) {
	if start, end = t.ZoneBounds(); !end.IsZero() && !end.After(t) {
		end = end.Add(24 * time.Hour)
	}
	return start, end
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// firstAt returns the first moment at which the zone's clocks show wall, or have jumped past it.
func firstAt(wall time.Time, zone *time.Location) time.Time {
	for period := wall.Add(-24 * time.Hour).In(zone); ; {
		start, end := bounds(period)
		switch at := wall.Add(-offset(period)).In(zone); {
		case at.Before(start):
			return start
		case end.IsZero() || at.Before(end):
			return at
		}
		period = end
	}
}
