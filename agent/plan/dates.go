package plan

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"errand/internal/wallclock"
	"errand/tools/number"
)

// moment is a date or a time from an expression.
type moment struct {
	instant time.Time // in the user's zone; a date's is its midnight
	wall    time.Time // what the user's calendar and clock show, held in UTC, where every day has 24 hours
	isDate  bool
}

const day = 24 * time.Hour

func readMoment(s string, zone *time.Location) (m moment, err error) {
	s = strings.Replace(strings.TrimSpace(s), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, s); err == nil {
			t = t.In(zone)
			return moment{instant: t, wall: wallclock.Of(t)}, nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if wall, err := time.Parse(layout, s); err == nil {
			return moment{instant: wallclock.At(wall, zone), wall: wall, isDate: layout == time.DateOnly}, nil
		}
	}
	return m, fmt.Errorf("%s is not a date such as 2030-01-31 or a time such as 2030-01-31T09:00:00+01:00", describe(s))
}

func writeTime(t time.Time, layout string) (any, error) {
	if t.Year() < 1 || t.Year() > 9999 {
		return nil, errYears
	}
	return t.Format(layout), nil
}

var errYears = errors.New("the date would be outside the years 1 to 9999")

// dated defines a function whose first argument is a date or a time.
func dated(usage, result string, apply func(m moment, other any) (any, error)) function {
	return define(usage, result, func(e *evaluator, a []any) (any, error) {
		m, err := readMoment(a[0].(string), e.Now.Location())
		if err != nil {
			return nil, err
		}
		if err := e.spend(4 * numberCost); err != nil {
			return nil, err
		}
		return apply(m, a[len(a)-1])
	})
}

// onCalendar moves a date or a time by whole units and keeps the time of day.
func onCalendar(move func(wall time.Time, n int) time.Time) function {
	return dated("time, count", typeText, func(m moment, count any) (any, error) {
		n, err := asWhole(count)
		switch {
		case err != nil:
			return nil, err
		case n > 366*9999 || n < -366*9999:
			return nil, errYears
		case m.isDate:
			return writeTime(move(m.wall, n), time.DateOnly)
		case n == 0:
			return writeTime(m.instant, time.RFC3339Nano)
		}
		return writeTime(wallclock.At(move(m.wall, n), m.instant.Location()), time.RFC3339Nano)
	})
}

func between(unit int, seconds func(m moment) int64) function {
	return dated("time, time", typeNumber, func(from moment, other any) (any, error) {
		to, err := readMoment(other.(string), from.instant.Location())
		if err != nil {
			return nil, err
		}
		return number.Divide(number.Int(int(seconds(to)-seconds(from))), number.Int(unit))
	})
}

func dateFunctions() map[string]function {
	show := func(layout string) function {
		return dated("time", typeText, func(m moment, _ any) (any, error) { return writeTime(m.wall, layout) })
	}
	return map[string]function{
		"date": show(time.DateOnly), "clock": show("15:04"), "weekday": show("Monday"),
		"addDays": onCalendar(func(t time.Time, n int) time.Time { return t.AddDate(0, 0, n) }),
		"addMonths": onCalendar(func(t time.Time, n int) time.Time {
			moved := t.AddDate(0, n, 0)
			if moved.Day() != t.Day() { // the month is shorter, so take its last day
				return moved.AddDate(0, 0, -moved.Day())
			}
			return moved
		}),
		"addTime": dated("time, duration", typeText, func(m moment, duration any) (any, error) {
			d, err := time.ParseDuration(duration.(string))
			if err != nil {
				return nil, fmt.Errorf("%s is not a duration such as '90m' or '-1h30m'; for days use addDays(time, n)", describe(duration))
			}
			return writeTime(m.instant.Add(d), time.RFC3339Nano)
		}),
		"atTime": dated("time, clock", typeText, func(m moment, clock any) (any, error) {
			at, err := readMoment(m.wall.Format(time.DateOnly)+"T"+clock.(string), m.instant.Location())
			if err != nil {
				return nil, fmt.Errorf("%s is not a time of day such as '09:00'", describe(clock))
			}
			return writeTime(at.instant, time.RFC3339Nano)
		}),
		"startOfWeek": dated("time", typeText, func(m moment, _ any) (any, error) {
			return writeTime(m.wall.AddDate(0, 0, -int(m.wall.Weekday()+6)%7), time.DateOnly)
		}),
		"daysBetween":    between(24*60*60, func(m moment) int64 { return m.wall.Truncate(day).Unix() }),
		"minutesBetween": between(60, func(m moment) int64 { return m.instant.Unix() }),
	}
}
