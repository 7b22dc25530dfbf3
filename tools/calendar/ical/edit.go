package ical

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"errand/internal/wallclock"
)

// When is an instant, or a whole day that begins at that instant.
type When struct {
	time.Time
	Day bool
}

// String is RFC 3339, or YYYY-MM-DD for a day.
func (w When) String() string {
	if w.Day {
		return w.Format(time.DateOnly)
	}
	return w.Format(time.RFC3339)
}

// Change lists what to set. Nil leaves a thing as it is, and an empty text removes it.
type Change struct {
	Summary, Location, Description *string
	Start, End                     *When
	// Repeat is an RRULE.
	Repeat *string
}

// Editor makes changes for one user, in one call.
type Editor struct {
	Zone *time.Location
	Now  time.Time
	// Mark is left on what is changed, so that a retry of the call can tell that its work is done.
	Mark string
}

const markProp = "X-ERRAND-CHANGE"

// Made reports whether the event already holds this editor's change.
func (ed Editor) Made(e *Event) bool { return slices.ContainsFunc(e.parts, ed.marked) }

func (ed Editor) marked(p *part) bool { return p.get(markProp).value == ed.Mark }

// New returns an event that has at least a start. With no end it lasts an hour, or its day.
func (ed Editor) New(uid string, change Change) (*Event, error) {
	p := &part{component: &component{name: "VEVENT", props: []prop{textProp("UID", uid)}}, start: stamp{date: true}}
	e := &Event{calendar: newCalendar()}
	e.calendar.children = []*component{p.component}
	start, end, err := change.times(Occurrence{AllDay: true}, ed.Zone)
	if err != nil {
		return nil, err
	}
	ed.place(e, p, start, end)
	change.texts(p.component, nil)
	ed.touch(p, 0)
	return e, ed.finish(e, change)
}

// Update changes a single event, or one occurrence and not its series.
func (ed Editor) Update(e *Event, o Occurrence, change Change) error {
	p := o.source
	if e.Series() && change.Repeat != nil {
		return errors.New("repeat belongs to the whole series: give series: true")
	}
	if p.onward() && p.id.in(ed.Zone).Equal(o.id.in(ed.Zone)) {
		return errors.New("this occurrence also defines all later ones: change it in the program that made it")
	}
	start, end, err := change.times(o, ed.Zone)
	if err != nil {
		return err
	}
	detach := e.Series() && (p.id == nil || p.onward())
	if detach {
		p = &part{component: p.clone(), start: p.start}
		p.remove("RRULE", "RDATE", "EXDATE")
		p.set(e.master.start.on(e.master.wallOf(o.id, ed.Zone)).prop(prop{name: "RECURRENCE-ID"}))
		e.calendar.children = append(e.calendar.children, p.component)
	}
	if detach || change.Start != nil || change.End != nil {
		ed.place(e, p, start, end)
	}
	change.texts(p.component, nil)
	ed.touch(p, 1)
	return ed.finish(e, change)
}

// Drop takes one occurrence out of a series.
func (ed Editor) Drop(e *Event, o Occurrence) error {
	if o.source.id != nil && !o.source.onward() {
		e.calendar.children = slices.DeleteFunc(e.calendar.children, func(c *component) bool { return c == o.source.component })
	}
	if m := e.master; m != nil {
		m.props = append(m.props, m.start.on(m.wallOf(o.id, ed.Zone)).prop(prop{name: "EXDATE"}))
	}
	if err := e.load(); err != nil {
		return err
	}
	ed.touch(e.main(), 1)
	return nil
}

// times gives an occurrence's start and end after the change. A new start alone keeps the length.
func (c Change) times(o Occurrence, zone *time.Location) (start, end When, err error) {
	start, end = *cmp.Or(c.Start, &When{o.Start, o.AllDay}), When{o.End, o.AllDay}
	nextDays := func(n int) When {
		return When{wallclock.At(wallclock.Of(start.Time).Truncate(day).AddDate(0, 0, max(n, 1)), zone), true}
	}
	switch {
	case c.End != nil:
		end = *c.End
	case start.Day && o.AllDay:
		end = nextDays(daysBetween(wallclock.Of(o.Start), wallclock.Of(o.End)))
	case start.Day:
		return start, end, fmt.Errorf("start %s has no time of day: add one, or give end as a date too for an all-day event", start)
	case o.AllDay:
		end = When{Time: start.Add(time.Hour)}
	default:
		end = When{Time: start.Add(o.End.Sub(o.Start))}
	}
	if err = CheckOrder(start, end); err == nil && start.Day && end.Equal(start.Time) {
		end = nextDays(1)
	}
	return start, end, err
}

// CheckOrder refuses a start and an end that cannot belong to one event.
func CheckOrder(start, end When) error {
	switch {
	case start.Day != end.Day:
		return fmt.Errorf("start is %s and end is %s: give two times, or two dates for an all-day event", start, end)
	case end.Before(start.Time):
		return fmt.Errorf("end %s is before start %s", end, start)
	}
	return nil
}

// texts sets the changed texts. With like, it sets only those that c shares with it.
func (c Change) texts(target, like *component) {
	for i, text := range []*string{c.Summary, c.Location, c.Description} {
		name := [...]string{"SUMMARY", "LOCATION", "DESCRIPTION"}[i]
		if text == nil || target.get(name).text() == *text || like != nil && like.get(name).value != target.get(name).value {
			continue
		}
		if target.set(textProp(name, *text)); *text == "" {
			target.remove(name)
		}
		// Outlook and Apple show their richer copies, which would still say the old thing.
		target.remove([...]string{"", "X-APPLE-STRUCTURED-LOCATION", "X-ALT-DESC"}[i])
	}
}

// place sets a part's times. It keeps its zone; a part that had no time of day gets the user's.
func (ed Editor) place(e *Event, p *part, start, end When) {
	kind := p.start
	if start.Day {
		kind = stamp{date: true}
	} else if kind.date {
		kind = ed.ownZone(e, start.Year())
	}
	p.start = kind.at(start.Time, ed.Zone)
	p.set(p.start.prop(prop{name: "DTSTART", params: p.get("DTSTART").params}))
	p.set(kind.at(end.Time, ed.Zone).prop(prop{name: "DTEND", params: p.get("DTEND").params}))
	p.remove("DURATION")
}

// begin is place for a start in the series' own terms.
func (ed Editor) begin(e *Event, p *part, s stamp, l length) {
	p.start = s
	ed.place(e, p, When{s.in(ed.Zone), s.date}, When{l.after(s, ed.Zone), s.date})
}

func (ed Editor) ownZone(e *Event, year int) stamp {
	if ed.Zone == time.UTC {
		return stamp{zone: time.UTC}
	}
	s := stamp{zone: ed.Zone, tzid: cmp.Or(ed.Zone.String(), "Local")}
	if !wellKnown(s.tzid) && zonesOf(e.calendar)[s.tzid] == nil {
		e.calendar.children = slices.Insert(e.calendar.children, 0, vtimezone(s.tzid, s.zone, min(year, 1970)))
	}
	return s
}

func (ed Editor) touch(p *part, revisions int) {
	now := ed.Now.UTC().Format(timeLayout) + "Z"
	p.set(prop{name: "DTSTAMP", value: now})
	p.set(prop{name: "LAST-MODIFIED", value: now})
	p.set(prop{name: "SEQUENCE", value: strconv.Itoa(p.sequence() + revisions)})
	p.set(prop{name: markProp, value: ed.Mark})
}
