package ical

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"errand/internal/wallclock"
)

// rule is an RRULE. rrule-go parses it, but its iterator cannot be bounded or started late,
// and some rules make it panic or spin for ever.
type rule struct {
	rrule.ROption
	until *stamp
}

const maxInterval = 100_000

func parseRule(value string) (*rule, error) {
	r := &rule{}
	if err := r.read(value); err != nil {
		return nil, fmt.Errorf("%.80q is not a rule like FREQ=WEEKLY;BYDAY=MO;COUNT=10: %w", value, err)
	}
	return r, nil
}

func (r *rule) read(value string) error {
	var known []string
	for part := range strings.SplitSeq(strings.ToUpper(strings.Join(strings.Fields(value), "")), ";") {
		switch key, rest, _ := strings.Cut(part, "="); {
		case key == "UNTIL":
			until, err := parseStamp(rest)
			if err != nil {
				return err
			}
			r.until = &until
		case key == "BYEASTER" || key == "DTSTART":
			return fmt.Errorf("%s is not part of a rule", key)
		case rest != "" && !strings.HasPrefix(key, "X-") && part != "RSCALE=GREGORIAN" && part != "SKIP=OMIT":
			known = append(known, part)
		}
	}
	option, err := rrule.StrToROption(strings.Join(known, ";"))
	if err != nil {
		return err
	}
	r.ROption = *option
	for _, list := range []*[]int{&r.Bysetpos, &r.Bymonth, &r.Bymonthday, &r.Byyearday, &r.Byweekno, &r.Byhour, &r.Byminute, &r.Bysecond} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	if r.Interval = max(r.Interval, 1); r.Interval > maxInterval || len(r.Byweekday) > 366 {
		return errors.New("INTERVAL or BYDAY is too large")
	}
	bounds := r.ROption
	bounds.Freq = rrule.SECONDLY // checks the same bounds, and builds no table of times
	_, err = rrule.NewRRule(bounds)
	return err
}

func (r *rule) String() string {
	option := r.ROption
	if option.Count = max(option.Count, 0); option.Interval == 1 {
		option.Interval = 0
	}
	text := strings.ReplaceAll(option.RRuleString(), "+", "")
	if r.until != nil {
		text += ";UNTIL=" + r.until.prop(prop{}).value
	}
	return text
}

// last is the latest reading that UNTIL allows, on the clock of a series that starts at start.
func (r *rule) last(start stamp) time.Time {
	switch {
	case r.until == nil:
		return Forever
	case r.until.date:
		return r.until.wall.Add(day - time.Second)
	case r.until.zone != nil && start.zone != nil:
		return wallclock.Of(r.until.wall.In(start.zone))
	}
	return r.until.wall
}

// from fills in what the rule leaves to the start.
func (r rule) from(start time.Time) *rule {
	if len(r.Byyearday)+len(r.Bymonthday)+len(r.Byweekday) == 0 {
		switch {
		case r.Freq == rrule.WEEKLY || len(r.Byweekno) > 0:
			r.Byweekday = []rrule.Weekday{weekdays[weekday(start)]}
		case r.Freq == rrule.YEARLY && len(r.Bymonth) == 0:
			r.Bymonth, r.Bymonthday = []int{int(start.Month())}, []int{start.Day()}
		case r.Freq <= rrule.MONTHLY:
			r.Bymonthday = []int{start.Day()}
		}
	}
	return &r
}

var weekdays = [7]rrule.Weekday{rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA, rrule.SU}

// weekday counts from Monday.
func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func (r *rule) weekOf(t time.Time) time.Time {
	return t.Truncate(day).AddDate(0, 0, -(weekday(t)-r.Wkst.Day()+7)%7)
}

// place is a position counted from both ends: 1 is the first and -1 the last.
type place struct{ first, last int }

func inMonth(t time.Time) place { return place{t.Day(), t.Day() - t.AddDate(0, 1, -t.Day()).Day() - 1} }
func inYear(t time.Time) place {
	return place{t.YearDay(), t.YearDay() - newYear(t.Year()+1).Add(-day).YearDay() - 1}
}
func (p place) weeks() place { return place{(p.first + 6) / 7, (p.last - 6) / 7} }
func (p place) in(list []int) bool {
	return slices.Contains(list, p.first) || slices.Contains(list, p.last)
}

func allows(list []int, n int) bool { return len(list) == 0 || slices.Contains(list, n) }

func (r *rule) allowsDay(t time.Time) bool {
	if !allows(r.Bymonth, int(t.Month())) ||
		len(r.Bymonthday) > 0 && !inMonth(t).in(r.Bymonthday) ||
		len(r.Byyearday) > 0 && !inYear(t).in(r.Byyearday) ||
		len(r.Byweekno) > 0 && !inYear(r.weekOf(t).Add(3*day)).weeks().in(r.Byweekno) { // a week's year is its fourth day's
		return false
	}
	return len(r.Byweekday) == 0 || slices.ContainsFunc(r.Byweekday, func(w rrule.Weekday) bool {
		switch {
		case w.Day() != weekday(t):
			return false
		case w.N() == 0 || r.Freq > rrule.MONTHLY:
			return true
		case r.Freq == rrule.YEARLY && len(r.Bymonth) == 0:
			return inYear(t).weeks().in([]int{w.N()})
		}
		return inMonth(t).weeks().in([]int{w.N()})
	})
}
