package ical

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/teambition/rrule-go"
)

// UpdateSeries changes every occurrence. New times are those of one occurrence, and the others move with it:
// the given one, or the one on the new start's day. Occurrences that were changed on their own keep what differs.
func (ed Editor) UpdateSeries(e *Event, anchor *Occurrence, change Change) error {
	m := e.master
	if m == nil && (change.Start != nil || change.End != nil || change.Repeat != nil) {
		return errors.New("this calendar holds only some occurrences of the series: move each with occurrence")
	}
	if change.Start != nil || change.End != nil {
		if err := ed.move(e, anchor, change); err != nil {
			return err
		}
	}
	var like *component
	if m != nil {
		like = m.clone()
	}
	for _, p := range e.parts {
		change.texts(p.component, like)
		ed.touch(p, 1)
	}
	if change.Repeat == nil {
		return e.load()
	}
	if err := ed.repeat(m, change.Repeat); err != nil {
		return err
	}
	return cmp.Or(e.load(), ed.dropStrays(e))
}

func (ed Editor) anchor(e *Event, when When) (Occurrence, error) {
	midnight := When{At(wallOf(when.Time).Truncate(day), ed.Zone), true}
	if o, err := e.Find(midnight, ed.Zone); err == nil {
		return o, nil
	}
	first := e.First(ed.Zone)
	if between, err := e.Occurrences(first.End.Add(time.Second), when.Time, ed.Zone); err == nil && len(between) == 0 {
		return first, nil
	}
	return first, fmt.Errorf("%q does not happen once on %s: also give occurrence, the present start of the one that gets this time", e.Summary(), midnight)
}

func (ed Editor) move(e *Event, anchor *Occurrence, change Change) error {
	if anchor == nil {
		o, err := ed.anchor(e, *cmp.Or(change.Start, change.End))
		if err != nil {
			return err
		}
		anchor = &o
	}
	m, old := e.master, *e.master
	// Measure from where the series puts the anchor, which may have been moved on its own.
	usual := Occurrence{Start: anchor.id.in(ed.Zone).In(ed.Zone), End: m.lasts(ed.Zone).after(anchor.id, ed.Zone).In(ed.Zone), AllDay: m.start.date}
	start, end, err := change.times(usual, ed.Zone)
	if err != nil {
		return err
	}
	ed.place(e, m, start, end)
	was, now := old.wallOf(anchor.id, ed.Zone), m.start
	shifted := func(ref stamp) stamp { return now.align(now.on(old.wallOf(ref, ed.Zone).Add(now.wall.Sub(was)))) }
	place := func(p *part, s stamp) {
		l := length{exact: end.Sub(start.Time)}
		if start.Day {
			l = length{days: daysBetween(wallOf(start.Time), wallOf(end.Time))}
		}
		p.start = s
		ed.place(e, p, When{s.in(ed.Zone), s.date}, When{l.after(s, ed.Zone), s.date})
	}
	place(m, shifted(old.start))
	m.remove("RRULE", "RDATE", "EXDATE")
	for _, r := range old.rules {
		if change.Repeat == nil && !r.shift(daysBetween(old.start.wall, m.start.wall), now.wall.Sub(was)%day != 0) {
			return fmt.Errorf("the series' rule, %s, fixes its days or times: also give repeat with the new rule", r)
		}
		if r.until != nil {
			ed.endRule(r, m.start, r.last(old.start).Add(now.wall.Sub(was)))
		}
		m.props = append(m.props, prop{name: "RRULE", value: r.String()})
	}
	for _, date := range old.rdates {
		m.props = append(m.props, shifted(date.start).prop(prop{name: "RDATE"}))
	}
	for _, date := range old.exdates {
		m.props = append(m.props, shifted(date).prop(prop{name: "EXDATE"}))
	}
	for _, p := range e.parts {
		if p.id == nil {
			continue
		}
		p.set(shifted(*p.id).prop(p.get("RECURRENCE-ID")))
		unmoved := p.start.in(ed.Zone).Equal(old.start.align(*p.id).in(ed.Zone)) && p.lasts(ed.Zone) == old.lasts(ed.Zone)
		if unmoved || p == anchor.source {
			place(p, shifted(*p.id))
		}
	}
	return nil
}

// shift makes the rule follow a start that has moved, and reports whether it can.
func (r *rule) shift(days int, clock bool) bool {
	if clock && len(r.Byhour)+len(r.Byminute)+len(r.Bysecond) > 0 {
		return false
	}
	if days == 0 {
		return true
	}
	turn := func(w rrule.Weekday) rrule.Weekday { return weekdays[((w.Day()+days)%7+7)%7] }
	for i, w := range r.Byweekday {
		r.Byweekday[i] = turn(w)
	}
	if len(r.Byweekday) > 1 && r.Interval > 1 {
		r.Wkst = turn(r.Wkst)
	}
	return len(r.Bymonth)+len(r.Bymonthday)+len(r.Byyearday)+len(r.Byweekno)+len(r.Bysetpos) == 0 &&
		(len(r.Byweekday) == 0 || r.Freq >= rrule.WEEKLY)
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

func (ed Editor) repeat(p *part, value *string) error {
	switch {
	case value == nil:
		return nil
	case p.id != nil:
		return errors.New("this is one occurrence of someone's series, and cannot repeat by itself")
	case *value == "":
		p.remove("RRULE", "RDATE", "EXDATE")
		return nil
	}
	r, err := parseRule(*value)
	if err != nil {
		return err
	}
	if p.start.zone == time.UTC && len(p.rules) == 0 && ed.Zone != time.UTC && wellKnown(ed.Zone.String()) {
		// A series in UTC would drift by an hour each summer.
		p.start = stamp{zone: ed.Zone, tzid: ed.Zone.String()}.at(p.start.wall, ed.Zone)
		p.set(p.start.prop(p.get("DTSTART")))
	}
	if r.until != nil {
		if r.last(p.start).Before(p.start.wall) {
			return fmt.Errorf("the rule %s ends before the event starts", r)
		}
		ed.endRule(r, p.start, r.last(p.start))
	}
	p.set(prop{name: "RRULE", value: r.String()})
	return nil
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
