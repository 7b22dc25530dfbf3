package ical

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"errand/internal/wallclock"
)

// Occurrence is one time that an event happens. Whole days run from midnight to midnight in the user's zone.
type Occurrence struct {
	UID                            string
	Summary, Location, Description string
	Start, End                     time.Time
	AllDay, Series                 bool
	// Free says that it leaves the time open, as birthdays do.
	Free bool

	source *part
	// id is the start that the series gave it, before any move.
	id stamp
}

// slack is more than two zones' clocks can differ.
const slack = 2 * day

// Occurrences lists those that overlap [from, to) and are not cancelled, in no order.
// Floating times and dates are read in the user's zone.
func (e *Event) Occurrences(from, to time.Time, user *time.Location) (list []Occurrence, err error) {
	var o Occurrence
	var cancelled bool
	add := func(source *part, id, start stamp, l length) {
		begin, end := start.in(user), l.after(start, user)
		if !begin.Before(to) || !end.After(from) && begin.Before(from) {
			return
		}
		if o.source != source { // the texts are decoded once for a whole series
			text := func(name string) string { return source.get(name).text() }
			o, cancelled = Occurrence{
				UID: e.UID, Summary: cmp.Or(text("SUMMARY"), e.Summary()), Location: text("LOCATION"), Description: text("DESCRIPTION"),
				Series: e.Series(), Free: source.get("TRANSP").is("TRANSPARENT"), source: source,
			}, source.get("STATUS").is("CANCELLED")
		}
		if !cancelled {
			o.Start, o.End, o.AllDay, o.id = begin.In(user), end.In(user), start.date, id
			list = append(list, o)
		}
	}
	m := e.main()
	if e.master != nil && m.get("STATUS").is("CANCELLED") {
		return nil, nil
	}
	key := func(s stamp) int64 { return m.start.align(s).in(user).Unix() }
	taken, skippedDays := map[int64]bool{}, map[time.Time]bool{}
	for _, s := range m.exdates {
		taken[key(s)] = true
		if s.date {
			skippedDays[s.wall] = true
		}
	}
	var onward []*part
	reach := m.lasts(user).after(m.start, user).Sub(m.start.in(user))
	for _, p := range e.parts {
		if p.id == nil {
			continue
		}
		if !taken[key(*p.id)] {
			add(p, m.start.align(*p.id), p.start, p.lasts(user))
		}
		if taken[key(*p.id)] = true; p.onward() {
			onward = append(onward, p)
			reach = max(reach, p.lasts(user).after(p.start, user).Sub(p.id.in(user)), p.id.in(user).Sub(p.start.in(user)))
		}
	}
	if e.master == nil {
		return list, nil
	}
	last := to.UTC().Add(slack)
	if len(onward) > 0 {
		last = last.Add(reach)
		slices.SortFunc(onward, func(a, b *part) int { return cmp.Compare(key(*b.id), key(*a.id)) })
	}
	starts, err := m.starts(from.UTC().Add(-slack).Add(-reach), last)
	if err != nil {
		return nil, fmt.Errorf("event %.60q (uid %.200s): %w; ask for a shorter period, or delete the event", e.Summary(), e.UID, err)
	}
	for _, s := range starts {
		id, at := m.start.align(s.start), key(s.start)
		if taken[at] || skippedDays[id.wall.Truncate(day)] {
			continue
		}
		taken[at] = true
		if i := slices.IndexFunc(onward, func(p *part) bool { return key(*p.id) < at }); i >= 0 {
			p := onward[i]
			add(p, id, p.start.on(p.start.wall.Add(m.wallOf(id, user).Sub(m.wallOf(*p.id, user)))), p.lasts(user))
		} else {
			add(m, id, id, *cmp.Or(s.length, new(m.lasts(user))))
		}
	}
	return list, nil
}

// wallOf is what the series' clock shows at a reference to one of its occurrences.
func (p *part) wallOf(ref stamp, user *time.Location) time.Time {
	if ref = p.start.align(ref); ref.zone != p.start.zone {
		return wallclock.Of(ref.in(user).In(p.start.zone))
	}
	return ref.wall
}

// starts lists the part's own dates, and what its rules add between two clock readings.
func (p *part) starts(from, to time.Time) ([]period, error) {
	starts, steps := append(slices.Clip(p.rdates), period{start: p.start}), 0
	for _, r := range p.rules {
		walls, err := r.expand(p.start, from, to, &steps)
		if err != nil {
			return nil, err
		}
		for _, wall := range walls {
			starts = append(starts, period{start: p.start.on(wall)})
		}
	}
	return starts, nil
}

// Span returns times between which all occurrences lie, whatever the user's zone.
func (e *Event) Span() (first, last time.Time) {
	first = Forever
	include := func(s stamp, l length) {
		first = slices.MinFunc([]time.Time{first, s.wall.Add(-slack)}, time.Time.Compare)
		last = slices.MaxFunc([]time.Time{last, l.after(s, time.UTC).Add(slack)}, time.Time.Compare)
	}
	for _, p := range e.parts {
		l := p.lasts(time.UTC)
		include(p.start, l)
		for _, date := range p.rdates {
			include(date.start, *cmp.Or(date.length, &l))
		}
		steps := 0
		for _, r := range p.rules {
			end := r.last(p.start)
			if r.Count > 0 { // a series that has not used its count in ten years is treated as endless
				if walls, _ := r.expand(p.start, p.start.wall.Add(time.Second), p.start.wall.AddDate(10, 0, 0), &steps); len(walls) == r.Count-1 {
					end = slices.MaxFunc(append(walls, p.start.wall), time.Time.Compare)
				}
			}
			include(p.start.on(end), l)
		}
		if p.onward() {
			include(p.start.on(Forever), l)
		}
	}
	return first, last
}
