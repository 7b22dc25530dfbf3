package ical

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"errand/internal/wallclock"
)

const (
	dateLayout = "20060102"
	timeLayout = "20060102T150405"
	day        = 24 * time.Hour
)

// Forever is later than any event.
var Forever = time.Date(9999, 12, 1, 0, 0, 0, 0, time.UTC)

// stamp is a date or a time as the file gives it.
type stamp struct {
	// wall is the reading of a clock, carried in UTC, where days are all the same length.
	wall time.Time
	// zone is nil for dates and floating times, which are read in the user's zone.
	zone *time.Location
	tzid string
	date bool
}

func parseStamp(value string) (s stamp, err error) {
	value = strings.ToUpper(strings.TrimSpace(value))
	bare, utc := strings.CutSuffix(strings.ReplaceAll(strings.ReplaceAll(value, "-", ""), ":", ""), "Z")
	layout := timeLayout
	if s.date = len(bare) == len(dateLayout); s.date {
		layout = dateLayout
	} else if utc {
		s.zone = time.UTC
	}
	if s.wall, err = time.Parse(layout, bare); err != nil {
		return s, fmt.Errorf("%.40q is not a date like 20270131 or a time like 20270131T093000", value)
	}
	return s, nil
}

// prop spells the stamp as the value of p, whose other parameters stay.
func (s stamp) prop(p prop) prop {
	p = p.with("VALUE", "").with("TZID", s.tzid)
	switch p.value = s.wall.Format(timeLayout); {
	case s.date:
		p.value = s.wall.Format(dateLayout)
		return p.with("VALUE", "DATE")
	case s.zone != nil && s.tzid == "":
		p.value += "Z"
	}
	return p
}

func (s stamp) in(user *time.Location) time.Time { return wallclock.At(s.wall, cmp.Or(s.zone, user)) }

// on returns the same kind of stamp with another reading.
func (s stamp) on(wall time.Time) stamp {
	s.wall = wall
	return s
}

// at returns the same kind of stamp for an instant, unless its clock cannot name it.
func (s stamp) at(t time.Time, user *time.Location) stamp {
	if s.wall = wallclock.Of(t.In(cmp.Or(s.zone, user))); s.date {
		return s.on(s.wall.Truncate(day))
	}
	if !s.in(user).Equal(t) { // the second pass of the hour that autumn repeats
		return stamp{wall: t.UTC(), zone: time.UTC}
	}
	return s
}

// align reads a reference to an occurrence as the series that starts at s means it.
// Programs name a day by a time, a time by its day, and leave zones out.
func (s stamp) align(ref stamp) stamp {
	switch {
	case s.date && ref.zone == time.UTC: // midnight somewhere
		return s.on(ref.wall.Round(day))
	case s.date:
		return s.on(ref.wall.Truncate(day))
	case ref.date:
		return s.on(ref.wall.Add(s.wall.Sub(s.wall.Truncate(day))))
	case ref.zone == nil || s.zone == nil:
		return s.on(ref.wall)
	}
	return ref
}

// length is a DURATION. Its days follow the clock over a change of offset; the rest is elapsed time.
type length struct {
	days  int
	exact time.Duration
}

// parseLength reads a DURATION. A negative one counts as none.
func parseLength(value string) (l length, err error) {
	value = strings.ToUpper(strings.TrimSpace(value))
	rest, ok := strings.CutPrefix(strings.TrimLeft(value, "+-"), "P")
	take := func(unit string) int {
		digits, after, found := strings.Cut(rest, unit)
		n, err := strconv.ParseUint(digits, 10, 20)
		if !found || err != nil {
			return 0
		}
		rest = after
		return int(n)
	}
	l.days = 7*take("W") + take("D")
	if rest, _ = strings.CutPrefix(rest, "T"); strings.Contains(value, "T") {
		l.exact = time.Duration(take("H"))*time.Hour + time.Duration(take("M"))*time.Minute + time.Duration(take("S"))*time.Second
	}
	if !ok || rest != "" {
		return l, fmt.Errorf("%.40q is not a duration like PT1H30M", value)
	}
	if value[0] == '-' {
		return length{}, nil
	}
	return l, nil
}

func (l length) after(s stamp, user *time.Location) time.Time {
	return s.on(s.wall.AddDate(0, 0, l.days)).in(user).Add(l.exact)
}

func daysBetween(from, to time.Time) int {
	return int((to.Truncate(day).Unix() - from.Truncate(day).Unix()) / 86400)
}
