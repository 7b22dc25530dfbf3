package ical

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines and containers that have no zone database

	windows "github.com/arran4/golang-ical"
	lru "github.com/hashicorp/golang-lru/v2"
)

// loaded holds zones by name or definition, as every stored event names its own. Nil marks an unknown name.
var loaded = sync.OnceValue(func() *lru.Cache[string, *time.Location] {
	cache, _ := lru.New[string, *time.Location](256) // fails only for a size below one
	return cache
})

// named finds a zone of the IANA database, also behind a prefix such as /mozilla.org/20050126_1/, or of Windows.
func named(tzid string) *time.Location {
	zone, ok := loaded().Get(tzid)
	if ok || len(tzid) > 200 {
		return zone
	}
	for name := tzid; zone == nil && name != "" && name != "Local"; _, name, _ = strings.Cut(name, "/") {
		zone, _ = time.LoadLocation(name)
	}
	if zone == nil {
		zone = windows.WindowsTimezoneToIANA(tzid)
	}
	loaded().Add(tzid, zone)
	return zone
}

// wellKnown reports whether the database outranks a file's definition, which may be partial or out of date.
// A bare name such as EST or Central Standard Time means what the file says it does.
func wellKnown(tzid string) bool { return strings.Contains(tzid, "/") && named(tzid) != nil }

// zones holds the VTIMEZONEs of one calendar by TZID.
type zones map[string]*definition

type definition struct {
	*component
	zone func() (*time.Location, error)
}

func zonesOf(calendar *component) zones {
	z := zones{}
	for _, c := range calendar.children {
		if c.name == "VTIMEZONE" {
			z[tzidOf(c)] = &definition{c, sync.OnceValues(func() (*time.Location, error) { return defined(c) })}
		}
	}
	return z
}

func tzidOf(vtimezone *component) string {
	return strings.TrimSpace(strings.Trim(vtimezone.get("TZID").text(), `"`))
}

// stamp reads one of p's values in p's zone.
func (z zones) stamp(p prop, value string) (stamp, error) {
	s, err := parseStamp(value)
	if err != nil || s.date || s.zone != nil || p.param("TZID") == "" {
		return s, err
	}
	s.tzid = p.param("TZID")
	if d := z[s.tzid]; d != nil && !wellKnown(s.tzid) {
		s.zone, err = d.zone()
	} else if s.zone = named(s.tzid); s.zone == nil {
		err = errors.New("the file does not define it; use a name like Europe/Paris")
	}
	if err != nil {
		return s, fmt.Errorf("time zone %.80q: %w", s.tzid, err)
	}
	return s, nil
}

// A definition's rules are followed through these years. Outside them the nearest offset holds.
const firstZoneYear, lastZoneYear = 1900, 2200

type transition struct {
	at       int64
	from, to int
}

// defined turns a VTIMEZONE into a location, so that custom zones work like any other.
func defined(c *component) (*time.Location, error) {
	key := c.String()
	if zone, _ := loaded().Get(key); zone != nil {
		return zone, nil
	}
	var all []transition
	steps := 0
	for _, observance := range c.children {
		list, err := transitions(observance, &steps)
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	if len(all) == 0 || len(all) > 10_000 || c.firstFault() != nil {
		return nil, cmp.Or(c.firstFault(), fmt.Errorf("its definition has %d changes of offset", len(all)))
	}
	slices.SortStableFunc(all, func(a, b transition) int { return cmp.Compare(a.at, b.at) })
	zone, err := time.LoadLocationFromTZData(tzidOf(c), tzif(all))
	if err == nil {
		loaded().Add(key, zone)
	}
	return zone, err
}

func transitions(observance *component, steps *int) (list []transition, err error) {
	from, errFrom := parseOffset(observance.get("TZOFFSETFROM").value)
	to, errTo := parseOffset(observance.get("TZOFFSETTO").value)
	start, errStart := parseStamp(observance.get("DTSTART").value)
	if err := cmp.Or(errFrom, errTo, errStart); err != nil {
		return nil, err
	}
	start.zone = time.FixedZone("", from)
	walls := []time.Time{start.wall}
	for _, p := range observance.props {
		switch p.name {
		case "RDATE":
			for value := range strings.SplitSeq(p.value, ",") {
				s, err := parseStamp(value)
				if err != nil {
					return nil, err
				}
				walls = append(walls, wallOf(start.align(s).in(nil).In(start.zone)))
			}
		case "RRULE":
			r, err := parseRule(p.value)
			if err != nil {
				return nil, err
			}
			more, err := r.expand(start, newYear(firstZoneYear), newYear(lastZoneYear), steps)
			if err != nil {
				return nil, err
			}
			walls = append(walls, more...)
		}
	}
	for _, wall := range walls {
		list = append(list, transition{wall.Unix() - int64(from), from, to})
	}
	return list, nil
}

func newYear(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

func parseOffset(value string) (int, error) {
	for _, layout := range []string{"-0700", "-070000", "-07:00"} {
		if t, err := time.Parse(layout, strings.TrimSpace(value)); err == nil {
			_, offset := t.Zone()
			return offset, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not an offset like +0100", value)
}

// tzif spells transitions in the format of the zone database (RFC 8536), the only one that package time reads.
func tzif(all []transition) []byte {
	offsets := []int{all[0].from} // the first is for times before any transition
	var instants, kinds, types []byte
	for _, t := range all {
		if !slices.Contains(offsets[1:], t.to) {
			offsets = append(offsets, t.to)
		}
		instants = binary.BigEndian.AppendUint64(instants, uint64(t.at))
		kinds = append(kinds, byte(1+slices.Index(offsets[1:], t.to)))
	}
	for _, offset := range offsets {
		types = append(binary.BigEndian.AppendUint32(types, uint32(offset)), 0, 0)
	}
	header := func(counts ...int) []byte {
		b := append([]byte("TZif2"), make([]byte, 15+3*4)...)
		for _, n := range counts {
			b = binary.BigEndian.AppendUint32(b, uint32(n))
		}
		return b
	}
	return slices.Concat(header(0, 0, 0), header(len(all), len(offsets), 1), instants, kinds, types, []byte{0})
}
