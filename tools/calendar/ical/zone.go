package ical

import (
	"errors"
	"fmt"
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
