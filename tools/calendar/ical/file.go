package ical

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// File is what an .ics file holds.
type File struct {
	Events []*Event
	// Unreadable has an error for each event that was left out.
	Unreadable []error
	// Others counts to-dos, journal entries and the like.
	Others int
}

// Split reads a file into events that each stand alone.
func Split(data string) (file File, err error) {
	calendars, err := parse(data)
	if err != nil {
		return file, err
	}
	byUID := map[string]*group{}
	var groups []*group
	for _, calendar := range calendars {
		if calendar.get("VERSION").is("1.0") {
			return file, errors.New("this is a vCalendar 1.0 file: export it again as iCalendar (.ics)")
		}
		if calendar.fault != nil {
			file.Unreadable = append(file.Unreadable, calendar.fault)
		}
		z := zonesOf(calendar)
		for _, c := range calendar.children {
			if c.name != "VEVENT" {
				if c.name != "VTIMEZONE" {
					file.Others++
				}
				continue
			}
			p, err := z.part(c)
			if err != nil {
				file.Unreadable = append(file.Unreadable, err)
				continue
			}
			// Some programs give no UID, or one to unrelated events. Content then names the event, the same each time.
			if uid := uidOf(c); uid == "" || byUID[uid].collides(p) {
				c.set(prop{name: "UID", value: p.contentID()})
			}
			p.mend(calendar)
			if byUID[uidOf(c)] == nil {
				groups = append(groups, &group{})
				byUID[uidOf(c)] = groups[len(groups)-1]
			}
			byUID[uidOf(c)].add(p, z)
		}
	}
	for _, g := range groups {
		file.Events = append(file.Events, g.event())
	}
	return file, nil
}

func (p *part) contentID() string {
	c := p.clone()
	c.remove("DTSTAMP") // the time of the export, in many programs
	return fmt.Sprintf("%.16x@errand", sha256.Sum256([]byte(c.String())))
}

// mend repairs what CalDAV servers refuse, and carries over what only the enclosing calendar says.
func (p *part) mend(calendar *component) {
	if p.end != nil {
		p.remove("DURATION")
	}
	if p.get("DTSTAMP").value == "" {
		p.set(prop{name: "DTSTAMP", value: "19700101T000000Z"})
	}
	if len(p.rules) == 2 && p.rules[0].String() == p.rules[1].String() {
		p.set(p.get("RRULE"))
	}
	if calendar.get("METHOD").is("CANCEL") {
		p.set(prop{name: "STATUS", value: "CANCELLED"})
	}
}

// group gathers the latest revision of each part of one event, and the zones that they need defined.
type group struct {
	parts []*part
	index map[string]int
	zones map[string]*component
}

func (g *group) collides(p *part) bool {
	if g == nil || p.id != nil {
		return false
	}
	i, ok := g.index[""]
	return ok && g.parts[i].sequence() == p.sequence() && g.parts[i].get("LAST-MODIFIED").value == p.get("LAST-MODIFIED").value &&
		(!g.parts[i].start.in(time.UTC).Equal(p.start.in(time.UTC)) || g.parts[i].get("SUMMARY").value != p.get("SUMMARY").value)
}

func (g *group) add(p *part, z zones) {
	if g.index == nil {
		g.index, g.zones = map[string]int{}, map[string]*component{}
	}
	if i, ok := g.index[p.key()]; !ok {
		g.index[p.key()], g.parts = len(g.parts), append(g.parts, p)
	} else if !p.older(g.parts[i]) {
		g.parts[i] = p
	}
	for _, line := range p.props {
		if tzid := line.param("TZID"); z[tzid] != nil && !wellKnown(tzid) {
			g.zones[tzid] = z[tzid].component
		}
	}
}

func (p *part) older(q *part) bool {
	return cmp.Or(cmp.Compare(p.sequence(), q.sequence()), cmp.Compare(p.get("LAST-MODIFIED").value, q.get("LAST-MODIFIED").value)) < 0
}

func (g *group) event() *Event {
	e := &Event{calendar: newCalendar()}
	for _, tzid := range slices.Sorted(maps.Keys(g.zones)) {
		e.calendar.children = append(e.calendar.children, g.zones[tzid])
	}
	slices.SortStableFunc(g.parts, func(a, b *part) int { return cmp.Compare(a.key(), b.key()) })
	for _, p := range g.parts {
		e.calendar.children = append(e.calendar.children, p.component)
	}
	e.adopt(g.parts)
	return e
}

func newCalendar() *component {
	return &component{name: "VCALENDAR", props: []prop{{name: "VERSION", value: "2.0"}, {name: "PRODID", value: "-//Errand//Calendar//EN"}}}
}

// Merge returns the event as an import of another copy leaves it, or e itself if that brings nothing new.
// The later revision of each part wins, so an old file does not revert an edit, and an invitation to one
// occurrence does not replace its series.
func (e *Event) Merge(incoming *Event) *Event {
	if e.master != nil && incoming.master != nil {
		if incoming.master.older(e.master) {
			return e
		}
		if incoming.master.sequence() > e.master.sequence() {
			return incoming
		}
	}
	var old, merged group
	for i, source := range []*Event{e, incoming} {
		z := zonesOf(source.calendar)
		for _, p := range source.parts {
			if merged.add(p, z); i == 0 {
				old.add(p, z)
			}
		}
	}
	if next := merged.event(); !slices.EqualFunc(old.event().parts, next.parts, (*part).same) {
		return next
	}
	return e
}

// same ignores the order of properties, which servers change, and the time of the export.
func (p *part) same(q *part) bool {
	lines := func(p *part) []string {
		c := p.clone()
		c.remove("DTSTAMP")
		var all []string
		for _, line := range unfold(c.String()) {
			all = append(all, line)
		}
		return slices.Sorted(slices.Values(all))
	}
	return p == q || slices.Equal(lines(p), lines(q))
}

// Add reads one stored event into the file.
func (f *File) Add(text string) {
	if e, err := Read(text); err != nil {
		f.Unreadable = append(f.Unreadable, err)
	} else {
		f.Events = append(f.Events, e)
	}
}
