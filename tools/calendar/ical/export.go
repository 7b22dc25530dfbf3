package ical

import (
	"fmt"
	"maps"
	"slices"
)

// Join writes events as one .ics file that defines every zone that it uses.
func Join(events []*Event) string {
	all := newCalendar()
	var parts []*component
	written := map[string]string{} // TZID → its definition, which is empty for a zone known by name
	for _, e := range events {
		z, names := zonesOf(e.calendar), map[string]string{}
		for _, tzid := range slices.Sorted(maps.Keys(firstYears(e.calendar.children))) {
			text := ""
			if z[tzid] != nil && !wellKnown(tzid) {
				text = z[tzid].String()
			}
			// Exchange calls every custom zone the same, so events from two files can differ on what a name means.
			name := tzid
			for n := 2; ; n++ {
				if other, ok := written[name]; !ok || other == text {
					break
				}
				name = fmt.Sprintf("%s %d", tzid, n)
			}
			if _, ok := written[name]; !ok && (text != "" || name != tzid && named(tzid) != nil) {
				all.children = append(all.children, z.renamed(tzid, name))
			}
			names[tzid], written[name] = name, text
		}
		for _, p := range e.parts {
			c := p.clone()
			for i, line := range c.props {
				if tzid := line.param("TZID"); names[tzid] != tzid {
					c.props[i] = line.with("TZID", names[tzid])
				}
			}
			parts = append(parts, c)
		}
	}
	all.children = append(all.children, parts...)
	return withZones(all).String()
}

func (z zones) renamed(tzid, name string) *component {
	if z[tzid] == nil {
		return vtimezone(name, named(tzid), firstZoneYear)
	}
	c := z[tzid].clone()
	c.set(textProp("TZID", name))
	return c
}

// Portable is the event as a file for other programs, with every zone that it uses defined.
func (e *Event) Portable() string { return withZones(e.calendar).String() }

func withZones(calendar *component) *component {
	z, years := zonesOf(calendar), firstYears(calendar.children)
	calendar = calendar.clone()
	for _, tzid := range slices.Sorted(maps.Keys(years)) {
		if z[tzid] == nil && named(tzid) != nil {
			calendar.children = slices.Insert(calendar.children, 0, vtimezone(tzid, named(tzid), years[tzid]))
		}
	}
	return calendar
}

// firstYears gives the zones that components name, each with the first year in which it is used.
func firstYears(components []*component) map[string]int {
	years := map[string]int{}
	for _, c := range components {
		for _, line := range c.props {
			if tzid := line.param("TZID"); tzid != "" {
				s, _ := parseStamp(line.value) // a list counts as the year 1, which is early enough
				if year, ok := years[tzid]; !ok || s.wall.Year() < year {
					years[tzid] = s.wall.Year()
				}
			}
		}
	}
	return years
}
