package ical

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/internal/wallclock"
)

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
				walls = append(walls, wallclock.Of(start.align(s).in(nil).In(start.zone)))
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
