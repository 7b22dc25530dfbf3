package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"errand/internal/wallclock"
	"errand/tools"
	"errand/tools/calendar/ical"
)

// clock reads the times that people and models write.
type clock struct {
	zone *time.Location
	// now, if set, admits "now", "today" and the like. A write leaves it out: its plan may be
	// approved on another day, and must then do what was shown.
	now time.Time
	// day, if set, is the date of a time that has none.
	day string
}

var patterns = sync.OnceValue(func() (p struct{ time, weekday, ordinal *regexp.Regexp }) {
	p.time = regexp.MustCompile(`(?i)^(?:(.*?)(?:T|,? at |,? ))?(\d{1,2})(?::?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\b\.?)?` +
		` ?(Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[a-z]{3,5}|[a-z]+/[\w/+-]+)?(?: ?[\[(]([\w/+-]+)[\])])?$`)
	p.weekday = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? `)
	p.ordinal = regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)\b(?: of)?|,`)
	return p
})

var errForm = errors.New("write it like 2027-01-31T15:30, or 2027-01-31 for a whole day")

// read parses an argument.
func (c clock) read(argument, text string) (ical.When, error) {
	when, err := c.parse(strings.Join(strings.Fields(text), " "))
	if err == nil && (when.Year() < 1000 || when.Year() > 9000) {
		err = errForm
	}
	if err != nil {
		return when, invalid(fmt.Errorf("cannot read %s %.60q: %w", argument, text, err))
	}
	return when, nil
}

func (c clock) parse(text string) (ical.When, error) {
	if strings.EqualFold(text, "now") && !c.now.IsZero() {
		return ical.When{Time: c.now.In(c.zone).Truncate(time.Second)}, nil
	}
	date, err := c.date(text)
	m := patterns().time.FindStringSubmatch(text)
	if !errors.Is(err, errForm) || m == nil {
		return ical.When{Time: wallclock.At(date, c.zone), Day: true}, err
	}
	if date, err = c.date(cmp.Or(m[1], c.day)); err != nil {
		return ical.When{}, err
	}
	number := func(i int) int { n, _ := strconv.Atoi(m[i]); return n } // an absent part is zero
	hour, minute, second, half := number(2), number(3), number(4), strings.ToLower(m[5])
	switch {
	case m[3] == "" && half == "":
		return ical.When{}, fmt.Errorf("write the hour as %02d:00, or add am or pm", hour)
	case minute > 59 || second > 59 || hour*3600+minute*60+second > 86400 || half != "" && (hour > 12 || hour == 0):
		return ical.When{}, errors.New("there is no such time of day")
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	t, err := c.instant(date.Add(time.Duration(hour*3600+minute*60+second)*time.Second), cmp.Or(m[6], m[7]))
	return ical.When{Time: t.In(c.zone)}, err
}

// date returns midnight of a day, in UTC.
func (c clock) date(text string) (time.Time, error) {
	if days, ok := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}[strings.ToLower(text)]; ok && !c.now.IsZero() {
		y, m, d := c.now.In(c.zone).Date()
		return time.Date(y, m, d+days, 0, 0, 0, 0, time.UTC), nil
	}
	p := patterns()
	weekday := p.weekday.FindStringSubmatch(text)
	text = p.ordinal.ReplaceAllString(p.weekday.ReplaceAllString(text, ""), "$1")
	var found time.Time
	for _, layout := range []string{"2006-1-2", "2006/1/2", "20060102", "2.1.2006", "2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006",
		"2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006"} {
		t, err := time.Parse(layout, text)
		if err == nil && !found.IsZero() && !t.Equal(found) {
			return t, fmt.Errorf("it could be %s or %s: write one of those", found.Format(time.DateOnly), t.Format(time.DateOnly))
		} else if err == nil {
			found = t
		}
	}
	switch {
	case found.IsZero():
		return found, errForm
	case weekday != nil && !strings.EqualFold(weekday[1], found.Format("Mon")):
		return found, fmt.Errorf("%s is a %s", found.Format(time.DateOnly), found.Weekday())
	}
	return found, nil
}

// instant places a clock reading in the zone that was written after it, or else in the user's.
func (c clock) instant(wall time.Time, name string) (time.Time, error) {
	zone := c.zone
	offset := strings.TrimLeft(strings.ToUpper(name), "UTCGMZ")
	switch own := wallclock.At(wall, zone); {
	case name == "":
	case strings.EqualFold(name, "Z"), strings.EqualFold(name, "UTC"), strings.EqualFold(name, "GMT"):
		return wall, nil
	case strings.Contains(name, "/"):
		var err error
		if zone, err = time.LoadLocation(name); err != nil {
			return wall, fmt.Errorf("%s is not a time zone like Europe/Paris", name)
		}
	case strings.IndexAny(offset, "+-") == 0:
		if len(offset) == 2 || offset[2] == ':' {
			offset = offset[:1] + "0" + offset[1:]
		}
		t, err := time.Parse("-0700", (strings.ReplaceAll(offset, ":", "") + "00")[:5])
		if _, seconds := t.Zone(); err == nil && seconds >= -12*3600 && seconds <= 14*3600 {
			return wall.Add(-time.Duration(seconds) * time.Second), nil
		}
		return wall, fmt.Errorf("%s is not an offset like +01:00", name)
	case strings.EqualFold(name, own.Format("MST")):
		return own, nil
	default:
		return wall, fmt.Errorf("%q is not one zone: leave it out for the user's, or give an offset like +01:00", name)
	}
	t, reading := wallclock.At(wall, zone), wall.Format(time.DateTime)
	switch {
	case !c.now.IsZero(): // the edge of a period to read need not be exact
	case t.Format(time.DateTime) != reading:
		return t, fmt.Errorf("the clocks skip that time in %s: choose another", zone)
	case t.Add(time.Hour).Format(time.DateTime) == reading:
		return t, fmt.Errorf("the clocks show that time twice in %s: add %s or %s", zone, t.Format("-07:00"), t.Add(time.Hour).Format("-07:00"))
	}
	return t, nil
}

// optional reads a time. It returns nil for one that is absent or, in an assessment, not yet known.
func (c clock) optional(argument, text string, assessing bool) (*ical.When, error) {
	if text == "" || assessing && tools.IsUnknown(text) {
		return nil, nil
	}
	when, err := c.read(argument, text)
	return &when, err
}
