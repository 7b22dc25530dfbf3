package ical

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"errand/internal/wallclock"
)

// Find returns the occurrence that starts at a time or on a day, or else the one that was moved from that time.
func (e *Event) Find(when When, user *time.Location) (Occurrence, error) {
	end := when.Add(time.Second)
	if when.Day {
		end = wallclock.At(wallclock.Of(when.Time).Truncate(day).Add(day), user)
	}
	list, err := e.Occurrences(when.Time, end, user)
	list = slices.DeleteFunc(list, func(o Occurrence) bool { return o.Start.Before(when.Time) })
	for _, p := range e.parts {
		if len(list) == 0 && err == nil && p.id != nil && e.main().start.align(*p.id).in(user).Equal(when.Time) {
			list, err = e.Occurrences(p.start.in(user), p.start.in(user).Add(time.Second), user)
			list = slices.DeleteFunc(list, func(o Occurrence) bool { return o.source != p })
		}
	}
	switch {
	case err != nil:
		return Occurrence{}, err
	case len(list) == 0:
		return Occurrence{}, fmt.Errorf("no occurrence of %q starts at %s: use a start from calendar_list", e.Summary(), when)
	case len(list) > 1 && when.Day && !list[0].AllDay:
		return Occurrence{}, fmt.Errorf("%q happens %d times on %s: add the time", e.Summary(), len(list), when)
	}
	// Where one was moved onto another, the time names the one that stayed; the other keeps its old start as a name.
	return list[len(list)-1], nil
}

// First is the occurrence with which the event starts, even if it is cancelled.
func (e *Event) First(user *time.Location) Occurrence { return e.main().first(user) }

// Changed returns the occurrence that the editor changed or, if that was a whole series, its first.
func (ed Editor) Changed(e *Event) (o Occurrence, series bool) {
	p := e.main()
	if i := slices.IndexFunc(e.parts, ed.marked); i >= 0 && !ed.marked(p) {
		p = e.parts[i]
	}
	return p.first(ed.Zone), e.Series() && p == e.master
}

func (p *part) first(user *time.Location) Occurrence {
	return Occurrence{
		Start: p.start.in(user).In(user), End: p.lasts(user).after(p.start, user).In(user), AllDay: p.start.date,
		source: p, id: *cmp.Or(p.id, &p.start),
	}
}
