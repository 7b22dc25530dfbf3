package calendar

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"errand/tools"
	"errand/tools/connection"
)

func TestFree(t *testing.T) {
	r := newRig(t)
	r.load(standup,
		vevent("UID:1|DTSTART:20270326T073000|DTEND:20270326T093000"),
		vevent("UID:2|DTSTART:20270326T110000|DTEND:20270326T150000"),
		vevent("UID:3|DTSTART:20270326T120000|DTEND:20270326T130000"),
		vevent("UID:4|DTSTART:20270326T153000|DTEND:20270326T160000"),
		vevent("UID:5|DTSTART:20270326T160000|DTEND:20270326T170000|STATUS:CANCELLED"),
		vevent("UID:6|DTSTART;VALUE=DATE:20270329|TRANSP:TRANSPARENT"),
		vevent("UID:7|DTSTART;VALUE=DATE:20270330|DTEND;VALUE=DATE:20270401"))
	slots := func(from, to string, duration any) []string {
		return rows(r.do("free", args{"from": from, "to": to, "duration": duration})["slots"], "start", "end", "free_until")
	}
	r.Equal(slots("2027-03-26", "2027-04-01T12:00", "1 hour"), []string{
		"03-26T09:30+01:00 03-26T10:30+01:00 03-26T11:00+01:00",
		"03-26T16:00+01:00 03-26T17:00+01:00 03-26T17:00+01:00",
		"03-29T09:00+02:00 03-29T10:00+02:00 03-29T10:00+02:00",
		"03-29T10:30+02:00 03-29T11:30+02:00 03-29T17:00+02:00",
		"04-01T09:00+02:00 04-01T10:00+02:00 04-01T12:00+02:00",
	})
	r.Equal(slots("today", "today", 30), []string{"01-01T12:15+01:00 01-01T12:45+01:00 01-01T17:00+01:00"})
	r.Call.WorkStart, r.Call.WorkEnd = "22:00", "06:00"
	r.Equal(slots("2027-02-05", "2027-02-08", "2h"), []string{
		"02-05T00:00+01:00 02-05T02:00+01:00 02-05T06:00+01:00", "02-05T22:00+01:00 02-06T00:00+01:00 02-06T06:00+01:00",
	})
}

func TestDurations(t *testing.T) {
	for _, value := range []any{90.0, "90", "90m", "90 mins", "1.5 hours", "1h30m", "1h30", "1:30", "PT1H30M", "1 hour and 30 minutes", "1 hr, 30 min"} {
		if d, err := parseDuration(value); d != 90*time.Minute {
			t.Errorf("%v: got %v, %v", value, d, err)
		}
	}
	for _, value := range []any{1.0, 3600.0, "", "soon", "-1h", "2 days", "1,5h", nil} {
		if d, err := parseDuration(value); err == nil {
			t.Errorf("%v: got %v", value, d)
		}
	}
}

func TestTimes(t *testing.T) {
	c := clock{zone: zone(t, "Europe/Brussels")}
	for want, forms := range map[string][]string{
		"2027-01-25T15:00:00+01:00": {
			"2027-01-25T15:00", " 2027-01-25  15:00:00 ", "2027-01-25t14:00:00.000z", "2027-01-25T09:00-05:00", "2027-01-25T19:30+0530",
			"2027-01-25 16:00 GMT+2", "2027-01-25 14:00 UTC", "2027-01-25 15:00 CET", "2027-01-25 09:00 America/New_York", "20270125T150000",
			"2027-01-25T15:00:00+01:00[Europe/Brussels]", "2027-01-25T09:00[America/New_York]", "2027-1-25 3pm", "2027/01/25 3:00 P.M.",
			"Monday, January 25th, 2027 at 3:00 PM", "25 jan 2027 15:00", "25.01.2027 15:00", "25/01/2027 15:00", "1/25/2027 15:00",
		},
		"2027-01-26T00:00:00+01:00": {"2027-01-25T24:00", "2027-01-26 12am"},
		"2027-08-05":                {"2027-08-05", "20270805", "Thu 5 August 2027", "August 5, 2027", "5th of August 2027", "5.8.2027"},
		"it could be 2027-02-01 or": {"01/02/2027", "1-2-2027 10:00"},
		"2027-01-25 is a Monday":    {"Tuesday 25 January 2027", "Tue 2027-01-25 10:00"},
		"clocks skip":               {"2027-03-28T02:30"},
		"add +02:00 or +01:00":      {"2027-10-31T02:30"},
		"is not one zone":           {"2027-01-25 15:00 CST"},
		"add am or pm":              {"2027-01-25 3"},
		"no such time":              {"2027-01-25T25:00", "2027-01-25 15pm", "2027-01-25T10:61"},
		"not an offset":             {"2027-01-25T10:00+25:00"},
		"write it like":             {"", "tomorrow", "15:00", "2027-02-30", "January 25", "next week", "0001-01-01", "1800000000"},
	} {
		for _, form := range forms {
			when, err := c.read("start", form)
			if err == nil && when.String() != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, %v; want %s", form, when, err, want)
			}
		}
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("Monday, January 25th, 2027 at 3:00 PM GMT+2")
	f.Add("2027-01-25T09:00:00.5-05:00[America/New_York]")
	c := clock{zone: zone(f, "Europe/Brussels")}
	f.Fuzz(func(t *testing.T, text string) {
		if when, err := c.read("start", text); err == nil && when.Year() > 1900 { // earlier offsets have seconds
			if again, err := c.read("start", when.String()); err != nil || !again.Equal(when.Time) {
				t.Fatalf("%q gave %v, which reads as %v, %v", text, when, again, err)
			}
		}
	})
}

func TestAssessments(t *testing.T) {
	r := newRig(t)
	r.connect("work", connection.CalDAV, "https://dav.test/")
	r.connect("feed", connection.ICS, "webcal://feed.test/a.ics")
	assess := func(verb string, in args) (tools.Assessment, error) {
		raw, _ := json.Marshal(in)
		bound, err := r.Tools.Get("calendar_" + verb).Sketch(raw)
		r.Check(err)
		return bound.Assess(t.Context(), r.Call.Env)
	}
	for _, tool := range r.service.Tools() {
		in := args{}
		for name := range tool.Input.Properties {
			in[name] = tools.Unknown
		}
		a, err := assess(strings.TrimPrefix(tool.Name, "calendar_"), in)
		r.Check(err)
		r.Equal(tools.IsUnknown(a.Targets[0]), true)
	}

	a, err := assess("list", args{"from": "today", "to": "tomorrow", "calendar": "feed"})
	r.Check(err)
	r.Equal(a, tools.Assessment{
		Effect: tools.Read, Needs: []tools.Need{{Action: "calendar_list", Resource: "feed"}}, Targets: []string{"feed"}, Private: tools.Calendar, Outside: true,
	})
	a, err = assess("import", args{"path": "./a.ics", "calendar": "work"})
	r.Check(err)
	r.Equal(a, tools.Assessment{
		Effect: tools.Idempotent, Needs: []tools.Need{{Action: "calendar_import", Resource: "work"}, {Action: "file_read", Resource: "a.ics"}},
		Targets: []string{"work", "a.ics"}, Sends: []string{"dav.test"}, Carries: tools.Files,
	})
	a, _ = assess("delete", args{"uid": "x", "calendar": "work"})
	r.Equal(a.Targets, []string{"work/x"})
	a, _ = assess("export", args{"path": "a.ics"})
	r.Equal(a.Needs, []tools.Need{{Action: "file_write", Resource: "a.ics"}, {Action: "calendar_export", Resource: Default}, {Action: "calendar_list", Resource: Default}})

	for words, in := range map[string]args{
		"cannot read start":      {"start": "soon", "end": tools.Unknown},
		"cannot read end":        {"start": tools.Unknown, "end": "later"},
		"is before start":        {"start": "2027-01-02T10:00", "end": "2027-01-02T09:00"},
		"two times, or two":      {"start": "2027-01-02T10:00", "end": "2027-01-03"},
		"is not a rule":          {"start": "2027-01-02", "repeat": "sometimes"},
		"can only be read":       {"start": "2027-01-02", "calendar": "feed"},
		"of: default, feed, wor": {"start": "2027-01-02", "calendar": "home"},
	} {
		for _, verb := range []string{"create", "update"} {
			if _, err := assess(verb, in); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("%s %v: got %v, want %q", verb, in, err, words)
			}
		}
	}
}

func TestBoundsOfAList(t *testing.T) {
	r := newRig(t)
	r.load(vevent("UID:tick|SUMMARY:Tick|DTSTART:20270601T000000Z|RRULE:FREQ=SECONDLY"), vevent("UID:long|SUMMARY:Long|DTSTART:20260101|DTEND:20270301"))
	r.refuses("list", args{"from": "2027-06-01", "to": "2027-07-01"}, `"Tick" (uid tick): its recurrence rule takes more than 500000 steps`)
	r.refuses("list", args{"from": "2027-02-02", "to": "2027-02-01"}, "is before from")
	r.do("delete", args{"uid": "tick", "series": true})
	r.Equal(rows(r.do("list", args{"from": "2027-02-01", "to": "2027-02-01"})["events"], "summary"), []string{"Long"})
}

func TestClashesNeedLeaveToRead(t *testing.T) {
	r := newRig(t)
	r.load(standup)
	r.Host.Deny = func(n tools.Need) bool { return n.Action == "calendar_list" }
	r.Equal(rows(r.do("create", args{"summary": "Probe", "start": "2027-03-22"})["clashes"]), []string{})
}
