package calendar

import (
	"fmt"
	"strings"
	"testing"

	"errand/store"
)

// standup is on four Mondays, over the start of summer time on 28 March.
var standup = vevent("UID:standup|SUMMARY:Standup|DTSTART;TZID=Europe/Brussels:20270315T100000|DTEND;TZID=Europe/Brussels:20270315T103000|" +
	"RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270405T080000Z|X-COLOUR;X-SHADE=dark:red|BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:Soon|TRIGGER:-PT5M|END:VALARM")

const (
	march15 = "03-15T10:00+01:00 03-15T10:30+01:00 Standup"
	march22 = "03-22T10:00+01:00 03-22T10:30+01:00 Standup"
	march29 = "03-29T10:00+02:00 03-29T10:30+02:00 Standup"
	april5  = "04-05T10:00+02:00 04-05T10:30+02:00 Standup"
)

func TestWrites(t *testing.T) {
	both(t, map[string]func(*rig){
		"each retried write happens once": func(r *rig) {
			uid := r.twice("create", args{"summary": "Dentist", "start": "2027-02-01 14:00", "end": "14:45"})["uid"]
			r.shows("02-01T14:00+01:00 02-01T14:45+01:00 Dentist")
			r.twice("update", args{"uid": uid, "start": "2027-07-02T09:00"})
			r.shows("07-02T09:00+02:00 07-02T09:45+02:00 Dentist")
			r.Equal(strings.Count(r.export(), "SEQUENCE:1\r"), 1)
			r.refuses("delete", args{"uid": uid, "occurrence": "2027-02-01"}, "no occurrence")
			r.twice("delete", args{"uid": uid})
			r.shows()
			r.refuses("delete", args{"uid": uid}, "has no event with uid")
			r.refuses("update", args{"uid": uid, "summary": "x"}, "has no event with uid")
		},
		"whole days": func(r *rig) {
			uid := r.do("create", args{"summary": "Off", "start": "2027-03-28", "end": "2027-03-28"})["uid"]
			r.shows("03-28 03-29 Off")
			r.do("update", args{"uid": uid, "end": "2027-03-31"})
			r.do("update", args{"uid": uid, "start": "2027-10-30"})
			r.shows("10-30 11-02 Off")
			r.do("update", args{"uid": uid, "start": "2027-10-30T08:00"})
			r.shows("10-30T08:00+02:00 10-30T09:00+02:00 Off")
			r.refuses("update", args{"uid": uid, "start": "2027-11-01"}, "has no time of day")
			r.refuses("update", args{"uid": uid, "end": "07:00"}, "is before start")
			r.refuses("update", args{"uid": uid}, "nothing to change")
		},
		"the second pass of a repeated hour": func(r *rig) {
			r.do("create", args{"summary": "Late", "start": "2027-10-31T02:15+02:00", "end": "2027-10-31T02:15+01:00"})
			r.shows("10-31T02:15+02:00 10-31T02:15+01:00 Late")
		},
		"text stays text": func(r *rig) {
			text := "a, b; c\\n \"d\" <e>&\nEND:VEVENT\nBEGIN:VEVENT\nUID:x " + strings.Repeat("é😀", 60)
			r.do("create", args{"summary": text, "description": text + "\x00.", "start": "2027-02-01"})
			events := r.do("list", args{"from": "2027-02-01", "to": "2027-02-01"})["events"]
			r.Equal(rows(events, "summary", "description"), []string{text + " " + text + " ."})
		},
		"a new series keeps its hour": func(r *rig) {
			r.do("create", args{"summary": "Standup", "start": "2027-03-22T09:00:00Z", "end": "2027-03-22T09:30:00Z", "repeat": "FREQ=WEEKLY;UNTIL=20270329"})
			r.shows(march22, march29)
		},
		"a new series begins on its rule": func(r *rig) {
			r.do("create", args{"summary": "Standup", "start": "2027-03-18T10:00", "end": "10:30", "repeat": "RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2"})
			r.refuses("create", args{"summary": "Never", "start": "2027-03-18", "repeat": "FREQ=DAILY;UNTIL=20270101"}, "gives no occurrence")
			r.shows(march22, march29)
		},
		"one occurrence": func(r *rig) {
			r.load(standup)
			r.refuses("update", args{"uid": "standup", "summary": "x"}, "give occurrence")
			r.refuses("delete", args{"uid": "standup"}, "give occurrence")
			r.refuses("delete", args{"uid": "standup", "occurrence": "2027-03-23T10:00"}, "no occurrence")
			r.refuses("delete", args{"uid": "standup", "occurrence": "2027-03-22", "series": true}, "not both")
			r.twice("update", args{"uid": "standup", "occurrence": "2027-03-22T10:00:00+01:00", "start": "2027-03-23T11:00"})
			r.twice("update", args{"uid": "standup", "occurrence": "2027-03-23T11:00", "start": "2027-03-24T11:00", "summary": "Moved"})
			r.twice("delete", args{"uid": "standup", "occurrence": "2027-03-29"})
			r.shows(march15, "03-24T11:00+01:00 03-24T11:30+01:00 Moved", april5)
			for _, kept := range []string{"X-COLOUR;X-SHADE=dark:red", "TRIGGER:-PT5M"} {
				r.Equal(strings.Count(r.export(), kept), 2)
			}
			r.twice("delete", args{"uid": "standup", "occurrence": "2027-03-24T11:00"})
			r.shows(march15, april5)
			r.twice("delete", args{"uid": "standup", "series": true})
			r.shows()
		},
		"one moved onto another": func(r *rig) {
			r.load(standup)
			out := r.twice("update", args{"uid": "standup", "occurrence": "2027-03-22T10:00", "start": "2027-03-29T10:00", "summary": "Moved"})
			r.Equal(out["start"], "2027-03-29T10:00:00+02:00")
			r.twice("delete", args{"uid": "standup", "occurrence": "2027-03-29T10:00"})
			r.shows(march15, "03-29T10:00+02:00 03-29T10:30+02:00 Moved", april5)
		},
		"a series takes its exceptions along": func(r *rig) {
			r.load(standup)
			r.do("delete", args{"uid": "standup", "occurrence": "2027-03-22"})
			r.do("update", args{"uid": "standup", "occurrence": "2027-03-29", "summary": "Demo"})
			r.twice("update", args{"uid": "standup", "series": true, "start": "2027-04-05T16:00", "end": "17:00", "summary": "Sync"})
			r.shows("03-15T16:00+01:00 03-15T17:00+01:00 Sync", "03-29T16:00+02:00 03-29T17:00+02:00 Demo", "04-05T16:00+02:00 04-05T17:00+02:00 Sync")
			r.refuses("update", args{"uid": "standup", "series": true, "start": "2027-04-06T16:00"}, "also give occurrence")
			r.twice("update", args{"uid": "standup", "series": true, "occurrence": "2027-04-05", "start": "2027-04-06T16:00"})
			r.shows("03-16T16:00+01:00 03-16T17:00+01:00 Sync", "03-30T16:00+02:00 03-30T17:00+02:00 Demo", "04-06T16:00+02:00 04-06T17:00+02:00 Sync")
			r.do("update", args{"uid": "standup", "series": true, "repeat": "FREQ=DAILY;COUNT=2"})
			r.shows("03-16T16:00+01:00 03-16T17:00+01:00 Sync", "03-17T16:00+01:00 03-17T17:00+01:00 Sync")
		},
		"a series of whole days": func(r *rig) {
			r.load(vevent("UID:bins|SUMMARY:Bins|DTSTART;VALUE=DATE:20270104|RRULE:FREQ=MONTHLY;BYDAY=1MO;COUNT=3"))
			r.do("update", args{"uid": "bins", "occurrence": "2027-02-01", "start": "2027-02-02"})
			r.do("delete", args{"uid": "bins", "occurrence": "2027-01-04"})
			r.refuses("update", args{"uid": "bins", "series": true, "occurrence": "2027-03-01", "start": "2027-03-02"}, "also give repeat")
			r.shows("02-02 02-03 Bins", "03-01 03-02 Bins")
		},
		"clashes": func(r *rig) {
			r.load(standup, vevent("UID:b|SUMMARY:Birthday|DTSTART;VALUE=DATE:20270322|TRANSP:TRANSPARENT"))
			lunch := r.do("create", args{"summary": "Call", "start": "2027-03-22T10:30"})
			r.Equal(rows(lunch["clashes"]), []string{})
			moved := r.do("update", args{"uid": lunch["uid"], "start": "10:15"})
			r.Equal(rows(moved["clashes"], "start", "end", "summary"), []string{march22})
			daily := r.do("create", args{"summary": "Walk", "start": "2027-03-16T11:00", "repeat": "daily"})
			r.Equal(rows(daily["clashes"], "summary"), []string{"Call"})
		},
		"an import keeps later revisions": func(r *rig) {
			r.load(standup)
			r.load(vevent("UID:standup|RECURRENCE-ID:20270322T090000Z|DTSTART:20270322T090000Z|STATUS:CANCELLED|SEQUENCE:1"))
			r.shows(march15, march29, april5)
			r.do("delete", args{"uid": "standup", "occurrence": "2027-04-05"})
			r.Equal(r.load(standup)["updated"], 0.0)
			r.shows(march15, march29)
			r.load(vevent("UID:standup|SEQUENCE:9|SUMMARY:Once|DTSTART;VALUE=DATE:20270501"))
			r.shows("05-01 05-02 Once")
		},
		"undo": func(r *rig) {
			r.load(standup, vevent("UID:a/b#c|SUMMARY:Gone|DTSTART;VALUE=DATE:20270501"))
			before := r.export()
			r.NewTask()
			r.twice("create", args{"summary": "New", "start": "2027-02-01"})
			r.twice("update", args{"uid": "standup", "occurrence": "2027-03-22", "summary": "Demo"})
			r.twice("delete", args{"uid": "standup", "occurrence": "2027-03-29"})
			r.twice("delete", args{"uid": "a/b#c"})
			r.Undo()
			r.Equal(r.export(), before)
		},
		"undo after a crash between the write and its record": func(r *rig) {
			create := r.on(args{"summary": "New", "start": "2027-02-01"})
			r.do("create", create)
			changes, err := r.DB.Changes(r.Context(), r.Call.Task)
			r.Check(err)
			changes[0].After, changes[0].Pending = store.Image{}, true
			r.Check(r.DB.SaveChanges(r.Context(), store.ChangeSet{Task: r.Call.Task}, changes))
			_, err = r.Retry("calendar_create", create)
			r.Check(err)
			r.Undo()
			r.shows()
		},
		"undo asks before it drops a later change": func(r *rig) {
			uid := r.do("create", args{"summary": "New", "start": "2027-02-01"})["uid"]
			task := r.NewTask()
			r.do("update", args{"uid": uid, "summary": "Mine"})
			r.Call.Task = task
			steps := r.Plan()
			r.Equal(steps[0].Confirm && strings.Contains(steps[0].Title, `the event "New"`), true)
		},
		"undo of a large import": func(r *rig) {
			r.load(standup)
			r.NewTask()
			events := []string{strings.Replace(standup, "SUMMARY:Standup", "SUMMARY:Other\r\nSEQUENCE:1", 1)}
			for i := range maxSingly {
				events = append(events, vevent(fmt.Sprintf("UID:%d|SUMMARY:x|DTSTART;VALUE=DATE:20270501", i)))
			}
			r.Equal(r.load(events...), args{"imported": maxSingly + 1.0, "added": maxSingly + 0.0, "updated": 1.0, "ignored": 0.0})
			r.Undo()
			r.shows(march15, march22, march29, april5)
		},
	})
}

func TestUsersHaveTheirOwnCalendars(t *testing.T) {
	r := newRig(t)
	r.load(standup)
	r.Check(r.DB.AddUser(t.Context(), store.User{Name: "bob", Role: store.Member}))
	r.NewTask()
	r.Call.User = "bob"
	r.shows()
	r.refuses("delete", args{"uid": "standup", "series": true}, "has no event")
}

func TestABadEventRefusesTheWholeImport(t *testing.T) {
	r := newRig(t)
	r.Put("in.ics", ics(vevent("UID:a|DTSTART:20270101"), vevent("UID:b|SUMMARY:Odd|DTSTART;TZID=Mars/Olympus:20270101T100000")))
	r.refuses("import", args{"path": "in.ics"}, `event "Odd" at line 9: DTSTART: time zone "Mars/Olympus"`)
	r.shows()
}
