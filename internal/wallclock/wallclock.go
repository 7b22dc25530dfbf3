// Package wallclock converts between instants and what a zone's clocks show. A reading is held as a time in UTC.
package wallclock

import "time"

// Of returns what the clocks of t's zone show at t.
func Of(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// At returns the instant at which a zone's clocks show wall. A reading that is skipped or repeated
// takes the offset from before the change, as RFC 5545 asks and time.Date does not promise.
func At(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	offsetAt := func(t time.Time) time.Time { return wall.Add(t.Sub(Of(t.In(zone)))).In(zone) }
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	if !Of(before).Equal(wall) && Of(after).Equal(wall) {
		return after
	}
	return before
}
