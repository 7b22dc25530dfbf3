package ical

import (
	"fmt"
	"time"

	"github.com/teambition/rrule-go"
)

// maxSteps bounds the days and times that the rules of one event or zone may try. A daily rule takes 730 a year.
const maxSteps = 500_000

var errSteps = fmt.Errorf("its recurrence rule takes more than %d steps to expand", maxSteps)

// expand returns the clock readings in [from, to] that the rule gives from start on, and counts its work in steps.
func (r *rule) expand(start stamp, from, to time.Time, steps *int) (found []time.Time, err error) {
	if last := r.last(start); last.Before(to) {
		to = last
	}
	r = r.from(start.wall)
	times, count, n := r.times(start), 1, 0
	if r.Count <= 0 { // only COUNT depends on what came before
		n = max(r.periodsTo(start.wall, from)/r.Interval-1, 0) * r.Interval
	}
	for *steps += len(times); ; n += r.Interval {
		begin, end := r.period(start.wall, n), r.period(start.wall, n+1)
		if begin.After(to) {
			return found, nil
		}
		var days []time.Time
		for t := begin; t.Before(end); t = t.Add(day) {
			if *steps++; r.allowsDay(t) && r.allowsClock(t) {
				days = append(days, t)
			}
		}
		size := len(days) * len(times)
		if *steps += size; *steps > maxSteps {
			return nil, errSteps
		}
		for i := range size {
			t := days[i/len(times)].Add(times[i%len(times)])
			if t.Before(start.wall) || len(r.Bysetpos) > 0 && !(place{i + 1, i - size}).in(r.Bysetpos) {
				continue
			}
			if t.After(start.wall) { // the start is the first, on the rule or not
				count++
			}
			if t.After(to) || r.Count > 0 && count > r.Count {
				return found, nil
			}
			if !t.Before(from) {
				found = append(found, t)
			}
		}
	}
}

// unit is the length in seconds of each frequency's period, or for years and months the longest.
var unit = [...]int64{366 * 86400, 31 * 86400, 7 * 86400, 86400, 3600, 60, 1}

// periodsTo never overestimates the number of periods from start to t.
func (r *rule) periodsTo(start, t time.Time) int {
	return int((t.Unix() - start.Unix()) / unit[r.Freq])
}

// period returns the beginning of the nth year, month, week or the like after the one that holds start.
func (r *rule) period(start time.Time, n int) time.Time {
	switch r.Freq {
	case rrule.YEARLY:
		return time.Date(start.Year()+n, 1, 1, 0, 0, 0, 0, time.UTC)
	case rrule.MONTHLY:
		return time.Date(start.Year(), start.Month()+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
	case rrule.WEEKLY:
		return r.weekOf(start).AddDate(0, 0, 7*n)
	}
	first := start.Truncate(time.Duration(unit[r.Freq]) * time.Second)
	return time.Unix(first.Unix()+int64(n)*unit[r.Freq], 0).UTC()
}

// allowsClock applies the parts that limit a frequency shorter than a day.
func (r *rule) allowsClock(t time.Time) bool {
	return (r.Freq < rrule.HOURLY || allows(r.Byhour, t.Hour())) &&
		(r.Freq < rrule.MINUTELY || allows(r.Byminute, t.Minute())) &&
		(r.Freq < rrule.SECONDLY || allows(r.Bysecond, t.Second()))
}

// times lists, in order, how far into a day or a shorter period the occurrences fall.
func (r *rule) times(start stamp) (times []time.Duration) {
	part := func(freq rrule.Frequency, given []int, usual int) []int {
		switch {
		case r.Freq >= freq || start.date:
			return []int{0}
		case len(given) == 0:
			return []int{usual}
		}
		return given
	}
	for _, h := range part(rrule.HOURLY, r.Byhour, start.wall.Hour()) {
		for _, m := range part(rrule.MINUTELY, r.Byminute, start.wall.Minute()) {
			for _, s := range part(rrule.SECONDLY, r.Bysecond, start.wall.Second()) {
				times = append(times, time.Duration(h*3600+m*60+s)*time.Second)
			}
		}
	}
	return times
}
