package ical

import (
	"fmt"
	"time"

	"errand/internal/wallclock"
)

// lastListedYear is where a written VTIMEZONE stops looking. Rules that still hold then are left open.
const lastListedYear = 2060

// run is one change of offset that comes back in consecutive years, on the same weekday of the same month.
type run struct {
	first, last time.Time // as the clock read before the change
	week        place     // each end is zero once it has varied
	until       time.Time
	runKind
}

type runKind struct {
	from, to int
	daylight bool
	pattern  string // month, weekday and time
}

// vtimezone defines a zone from the start of a year on, for programs that do not know it by name.
func vtimezone(tzid string, zone *time.Location, year int) *component {
	t := newYear(min(max(year-1, firstZoneYear), lastListedYear-10)).In(zone)
	_, offset := t.Zone()
	runs := []*run{{first: wallclock.Of(t), last: wallclock.Of(t), runKind: runKind{from: offset, to: offset, daylight: t.IsDST()}}}
	latest := map[runKind]*run{}
	for {
		// From a day on, as ZoneBounds can return the instant it was given at the end of a leap year.
		if _, t = t.Add(day).ZoneBounds(); t.IsZero() || t.Year() > lastListedYear {
			break
		}
		wall := t.UTC().Add(time.Duration(offset) * time.Second)
		kind := runKind{from: offset, daylight: t.IsDST(), pattern: wall.Format("Jan Mon 150405")}
		if _, kind.to = t.Zone(); kind.to == offset {
			continue
		}
		offset = kind.to
		if r := latest[kind]; r == nil || !r.extend(wall) {
			latest[kind] = &run{first: wall, last: wall, week: inMonth(wall).weeks(), runKind: kind}
			runs = append(runs, latest[kind])
		}
		latest[kind].until = t.UTC()
	}
	c := &component{name: "VTIMEZONE", props: []prop{textProp("TZID", tzid)}}
	for _, r := range runs {
		c.children = append(c.children, r.observance())
	}
	return c
}

func (r *run) extend(wall time.Time) bool {
	week := inMonth(wall).weeks()
	if week.first != r.week.first {
		week.first = 0
	}
	if week.last != r.week.last {
		week.last = 0
	}
	if wall.Year() != r.last.Year()+1 || week == (place{}) {
		return false
	}
	r.last, r.week = wall, week
	return true
}

func (r *run) observance() *component {
	offset := func(name string, seconds int) prop {
		layout := "-0700"
		if seconds%60 != 0 {
			layout = "-070000"
		}
		return prop{name: name, value: r.first.In(time.FixedZone("", seconds)).Format(layout)}
	}
	c := &component{name: "STANDARD", props: []prop{
		{name: "DTSTART", value: r.first.Format(timeLayout)}, offset("TZOFFSETFROM", r.from), offset("TZOFFSETTO", r.to),
	}}
	if r.daylight {
		c.name = "DAYLIGHT"
	}
	if r.last.After(r.first) {
		n := r.week.first
		if n == 0 || r.week.last == -1 {
			n = r.week.last
		}
		value := fmt.Sprintf("FREQ=YEARLY;BYMONTH=%d;BYDAY=%d%s", r.first.Month(), n, weekdays[weekday(r.first)])
		if r.last.Year() < lastListedYear {
			value += ";UNTIL=" + r.until.Format(timeLayout) + "Z"
		}
		c.set(prop{name: "RRULE", value: value})
	}
	return c
}
