// Package schedule says when a cron schedule is due, and what it means in words.
package schedule

import (
	"fmt"
	"time"

	cron "github.com/netresearch/go-cron"
)

// Next returns the first n runs after a time. Each time on the wall clock runs once: one that the clocks
// skip in spring runs as they jump, and one that they repeat in autumn runs the first time round.
func Next(spec string, zone *time.Location, after time.Time, n int) ([]time.Time, error) {
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom).Parse(spec)
	if err != nil {
		return nil, fmt.Errorf("schedule %q: %w", spec, err)
	}
	// Cron is run on a clock with no daylight saving, and each of its times is then placed in the zone.
	var runs []time.Time
	for wall := onWall(after.In(zone)); len(runs) < n; {
		if wall = parsed.Next(wall); wall.IsZero() {
			break
		}
		if at := firstAt(wall, zone); at.After(after) {
			runs, after = append(runs, at), at
		}
	}
	return runs, nil
}

// onWall returns what a clock shows at t, as a time in UTC.
func onWall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstAt returns the first moment at which the zone's clocks show wall, or have jumped past it.
func firstAt(wall time.Time, zone *time.Location) time.Time {
	for period := wall.Add(-24 * time.Hour).In(zone); ; {
		_, offset := period.Zone()
		start, end := period.ZoneBounds()
		switch at := wall.Add(-time.Duration(offset) * time.Second).In(zone); {
		case at.Before(start):
			return start
		case end.IsZero() || at.Before(end):
			return at
		}
		period = end
	}
}
