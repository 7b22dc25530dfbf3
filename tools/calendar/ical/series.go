package ical

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/teambition/rrule-go"

	"errand/internal/wallclock"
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
	return ed.finish(e, change)
}

func (ed Editor) anchor(e *Event, when When) (Occurrence, error) {
	midnight := When{wallclock.At(wallclock.Of(when.Time).Truncate(day), ed.Zone), true}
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
	l := length{exact: end.Sub(start.Time)}
	if start.Day {
		l = length{days: daysBetween(wallclock.Of(start.Time), wallclock.Of(end.Time))}
	}
	ed.begin(e, m, shifted(old.start), l)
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
		line := shifted(date.start).prop(prop{name: "RDATE"})
		if date.length != nil && !start.Day {
			line = line.with("VALUE", "PERIOD")
			line.value += fmt.Sprintf("/P%dDT%dM", date.length.days, int(date.length.exact.Minutes()))
		}
		m.props = append(m.props, line)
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
			ed.begin(e, p, shifted(*p.id), l)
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
