package ical

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// finish reads the changed event again, and gives it its new rule if it has one.
func (ed Editor) finish(e *Event, change Change) error {
	if err := e.load(); err != nil || change.Repeat == nil {
		return err
	}
	if e.master == nil {
		return errors.New("this is one occurrence of someone's series, and cannot repeat by itself")
	}
	if *change.Repeat == "" {
		e.master.remove("RRULE", "RDATE", "EXDATE")
	} else if err := ed.repeat(e, *change.Repeat); err != nil {
		return err
	}
	return cmp.Or(e.load(), ed.dropStrays(e))
}

func (ed Editor) repeat(e *Event, value string) error {
	r, err := parseRule(value)
	if err != nil {
		return err
	}
	m, start := e.master, e.master.start
	if start.zone == time.UTC && !e.Series() { // a series in UTC would drift by an hour each summer
		start = ed.ownZone(e, start.wall.Year()).at(start.wall, ed.Zone)
	}
	// A start that is off its rule would be one more occurrence, so the series begins with the rule's first.
	var walls []time.Time
	for days := 0; len(walls) == 0; days = days*8 + 1 {
		if walls, err = r.expand(start, start.wall, start.wall.AddDate(0, 0, days), new(0)); err != nil || days > 5000 {
			return fmt.Errorf("the rule %s gives no occurrence from %s on", r, start.wall.Format(time.DateOnly))
		}
	}
	ed.begin(e, m, start.on(walls[0]), m.lasts(ed.Zone))
	if r.until != nil {
		ed.endRule(r, m.start, r.last(m.start))
	}
	m.set(prop{name: "RRULE", value: r.String()})
	return nil
}

// endRule sets UNTIL to a reading of the series' clock, in the form that RFC 5545 requires for its start.
func (ed Editor) endRule(r *rule, start stamp, wall time.Time) {
	if wall.After(Forever) {
		wall = Forever
	}
	if r.until = new(start.on(wall)); start.zone != nil {
		r.until = &stamp{wall: r.until.in(ed.Zone).UTC(), zone: time.UTC}
	}
}

// CheckRule refuses what is not an RRULE.
func CheckRule(value string) error {
	_, err := parseRule(value)
	return err
}

// dropStrays removes the changed occurrences that a new rule no longer has.
func (ed Editor) dropStrays(e *Event) error {
	m := e.master
	for _, p := range e.parts {
		if p.id == nil {
			continue
		}
		wall := m.wallOf(*p.id, ed.Zone)
		starts, err := m.starts(wall, wall)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(starts, func(s period) bool { return m.wallOf(s.start, ed.Zone).Equal(wall) }) {
			e.calendar.children = slices.DeleteFunc(e.calendar.children, func(c *component) bool { return c == p.component })
		}
	}
	return e.load()
}
