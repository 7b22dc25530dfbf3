package ical

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Event is all that shares one UID: a single event, or a series with its changed occurrences.
// It is the unit that is stored, and that CalDAV calls a calendar object.
type Event struct {
	UID      string
	calendar *component
	parts    []*part
	// master is the part with no RECURRENCE-ID. An invitation to one occurrence has none.
	master *part
}

// part is a VEVENT with its times read.
type part struct {
	*component
	start  stamp
	end    *stamp
	length length
	// id names the occurrence that this part replaces.
	id      *stamp
	rules   []*rule
	rdates  []period
	exdates []stamp
}

// period is an occurrence's start, and its own length if it has one.
type period struct {
	start  stamp
	length *length
}

// Read parses one stored event. All of it is kept, to be written back.
func Read(text string) (*Event, error) {
	calendars, err := parse(text)
	if err != nil {
		return nil, err
	}
	e := &Event{calendar: calendars[0]}
	return e, cmp.Or(e.calendar.firstFault(), e.load())
}

// String is the event as an iCalendar file that defines only the zones that it came with or that have no name.
func (e *Event) String() string { return e.calendar.String() }

// Series reports whether the event has occurrences to choose from.
func (e *Event) Series() bool {
	return e.master == nil && len(e.parts) > 1 || e.master != nil && len(e.master.rules)+len(e.master.rdates)+len(e.parts) > 1
}

// Summary is the title of the event or series.
func (e *Event) Summary() string { return e.main().get("SUMMARY").text() }

func (e *Event) main() *part { return cmp.Or(e.master, e.parts[0]) }

// load reads the parts again, after any change to the components.
func (e *Event) load() error {
	z := zonesOf(e.calendar)
	var parts []*part
	for _, c := range e.calendar.children {
		if c.name == "VEVENT" {
			p, err := z.part(c)
			if err != nil {
				return err
			}
			parts = append(parts, p)
		}
	}
	if len(parts) == 0 {
		return errors.New("it holds no event")
	}
	e.adopt(parts)
	return nil
}

func (e *Event) adopt(parts []*part) {
	e.UID, e.parts, e.master = uidOf(parts[0].component), parts, nil
	for _, p := range parts {
		if p.id == nil {
			e.master = p
		}
	}
}

func uidOf(c *component) string { return strings.TrimSpace(c.get("UID").text()) }

func (z zones) part(c *component) (*part, error) {
	p := &part{component: c}
	err := c.firstFault()
	for i := 0; err == nil && i < len(c.props); i++ {
		if err = p.read(c.props[i], z); err != nil {
			err = fmt.Errorf("%s: %w", c.props[i].name, err)
		}
	}
	if err == nil && strings.TrimSpace(c.get("DTSTART").value) == "" {
		if p.id == nil {
			err = errors.New("it has no DTSTART")
		} else {
			p.start = *p.id
		}
	}
	if err != nil {
		return nil, fmt.Errorf("event %.60q at line %d: %w", c.get("SUMMARY").text(), c.line, err)
	}
	return p, nil
}

func (p *part) read(line prop, z zones) (err error) {
	if strings.TrimSpace(line.value) == "" {
		return nil
	}
	switch line.name {
	case "DTSTART":
		p.start, err = z.stamp(line, line.value)
	case "DTEND":
		p.end = new(stamp)
		*p.end, err = z.stamp(line, line.value)
	case "RECURRENCE-ID":
		p.id = new(stamp)
		*p.id, err = z.stamp(line, line.value)
	case "DURATION":
		p.length, err = parseLength(line.value)
	case "RRULE":
		p.rules = append(p.rules, nil)
		p.rules[len(p.rules)-1], err = parseRule(line.value)
	case "EXRULE":
		err = errors.New("this withdrawn property is not supported; list the dates in EXDATE")
	case "RDATE", "EXDATE":
		for value := range strings.SplitSeq(strings.Trim(line.value, ", "), ",") {
			date, err := z.period(line, value)
			if err != nil {
				return err
			}
			if line.name == "RDATE" {
				p.rdates = append(p.rdates, date)
			} else {
				p.exdates = append(p.exdates, date.start)
			}
		}
	}
	return err
}

func (z zones) period(line prop, value string) (p period, err error) {
	start, end, hasEnd := strings.Cut(value, "/")
	if p.start, err = z.stamp(line, start); err != nil || !hasEnd {
		return p, err
	}
	p.length = new(length)
	if last, err := z.stamp(line, end); err == nil {
		p.length.exact = max(last.in(time.UTC).Sub(p.start.in(time.UTC)), 0)
		return p, nil
	}
	*p.length, err = parseLength(end)
	return p, err
}

// lasts is how long each occurrence is. DTEND outranks DURATION, which some programs leave stale beside it.
func (p *part) lasts(user *time.Location) length {
	switch {
	case p.start.date && p.end != nil:
		return length{days: max(daysBetween(p.start.wall, p.end.wall.Add(day-time.Second)), 1)}
	case p.start.date:
		return length{days: max(p.length.days+int(p.length.exact/day), 1)}
	case p.end != nil:
		return length{exact: max(p.end.in(cmp.Or(p.start.zone, user)).Sub(p.start.in(user)), 0)}
	}
	return p.length
}

func (p *part) sequence() int {
	n, _ := strconv.Atoi(strings.TrimSpace(p.get("SEQUENCE").value)) // a missing one is zero
	return n
}

// key tells the parts of one event apart.
func (p *part) key() string {
	if p.id == nil {
		return ""
	}
	return p.id.in(time.UTC).UTC().Format(timeLayout)
}

// onward reports whether the part also changes all later occurrences.
func (p *part) onward() bool {
	return strings.EqualFold(p.get("RECURRENCE-ID").param("RANGE"), "THISANDFUTURE")
}

// UID finds the uid of a stored event, even one that Read refuses.
func UID(text string) string {
	calendars, _ := parse(text)
	for _, calendar := range calendars {
		for _, c := range calendar.children {
			if c.name == "VEVENT" {
				return uidOf(c)
			}
		}
	}
	return ""
}
