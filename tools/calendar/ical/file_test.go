package ical

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// calendar takes lines separated by bars; < and > begin and end an event.
func calendar(lines string) string {
	return strings.NewReplacer("|", "\r\n", "<", "BEGIN:VEVENT\r\n", ">", "\r\nEND:VEVENT\r\n").Replace("BEGIN:VCALENDAR|" + lines + "END:VCALENDAR|")
}

func customZone(offset string) string {
	return "BEGIN:VTIMEZONE|TZID:Custom|BEGIN:STANDARD|DTSTART:16010101T000000|TZOFFSETFROM:" + offset + "|TZOFFSETTO:" + offset + "|END:STANDARD|END:VTIMEZONE|"
}

// year lists 2027 for a user in New York, or gives the first error.
func year(text string) string {
	file, err := Split(text)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, err := range file.Unreadable {
		return err.Error()
	}
	for _, e := range file.Events {
		list, err := e.Occurrences(newYear(2027), newYear(2028), named("America/New_York"))
		if err != nil {
			return err.Error()
		}
		first, last := e.Span()
		for _, o := range list {
			if o.Start.Before(first) || o.End.After(last) {
				return "outside its span"
			}
			lines = append(lines, strings.TrimSpace(fmt.Sprint(o.Start.Format("01-02 15:04 "), o.End.Sub(o.Start).Hours(), " ", o.Summary)))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

var readings = []struct{ name, text, want string }{
	{"floating", calendar("<DTSTART:20270701T090000|DURATION:PT90M>"), "07-01 09:00 1.5"},
	{"Windows zone with no definition", calendar("<DTSTART;TZID=W. Europe Standard Time:20270701T150000>"), "07-01 09:00 0"},
	{"prefixed zone", calendar("<DTSTART;TZID=/mozilla.org/20050126_1/Europe/Paris:20270701T150000>"), "07-01 09:00 0"},
	{"one zone name in two files", calendar(customZone("+0100")+"<UID:a|DTSTART;TZID=Custom:20270701T150000>") +
		calendar(customZone("+0200")+"<UID:b|DTSTART;TZID=Custom:20270701T150000>"), "07-01 09:00 0, 07-01 10:00 0"},
	{"skipped hour", calendar("<DTSTART:20270313T023000|RRULE:FREQ=DAILY;COUNT=3>"), "03-13 02:30 0, 03-14 03:30 0, 03-15 02:30 0"},
	{"repeated hour", calendar("<DTSTART;TZID=Europe/Paris:20271031T023000>"), "10-30 20:30 0"},
	{"days follow the clock", calendar("<DTSTART:20270313T120000|DURATION:P1D>"), "03-13 12:00 23"},
	{"birthday from long ago", calendar("<DTSTART;VALUE=DATE:16040509|RRULE:FREQ=YEARLY>"), "05-09 00:00 24"},
	{"the 31st", calendar("<DTSTART:20270131|RRULE:freq=monthly; count=2;>"), "01-31 00:00 24, 03-31 00:00 24"},
	{"a day excludes its times", calendar("<DTSTART:20270101T090000|RRULE:FREQ=DAILY;UNTIL=20270103|EXDATE;VALUE=DATE:20270102>"), "01-01 09:00 0, 01-03 09:00 0"},
	{"midnight in UTC names a day", calendar("<DTSTART:20270102|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270102T230000Z>"), "01-02 00:00 24"},
	{"periods", calendar("<DTSTART:20270101T090000|RDATE;VALUE=PERIOD:20270201T090000/PT2H,20270301T090000/20270301T120000>"), "01-01 09:00 0, 02-01 09:00 2, 03-01 09:00 3"},
	{"moved into the year", calendar("<UID:a|DTSTART:20261230T090000|RRULE:FREQ=DAILY;COUNT=2|SUMMARY:A><UID:a|RECURRENCE-ID:20261231T090000|DTSTART:20270601T090000>"), "06-01 09:00 0 A"},
	{"this and future", calendar("<UID:a|DTSTART:20270101T090000|RRULE:FREQ=DAILY;COUNT=3><UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20270102T090000|DTSTART:20270202T100000|SUMMARY:B>"),
		"01-01 09:00 0, 02-02 10:00 0 B, 02-03 10:00 0 B"},
	{"an occurrence alone", calendar("<UID:a|RECURRENCE-ID:20270101T090000|DTSTART:20270101T100000>"), "01-01 10:00 0"},
	{"revisions", calendar("<UID:a|SEQUENCE:2|DTSTART:20270105><UID:a|SEQUENCE:1|DTSTART:20270104>"), "01-05 00:00 24"},
	{"one uid for two events", calendar("<UID:a|DTSTART:20270105><UID:a|DTSTART:20270104><UID:a|DTSTART:20270104>"), "01-04 00:00 24, 01-05 00:00 24"},
	{"a cancellation", calendar("METHOD:CANCEL|<DTSTART:20270105>"), ""},
	{"NUL padding", calendar("<DTSTART:20270105|SUMMARY:A\x00\x00>"), "01-05 00:00 24 A"},
	{"a fold inside a letter", calendar("<dtstart:20270105|SUMMARY:Caf\xc3|\t\xa9\\, x>"), "01-05 00:00 24 Café, x"},
}

func TestReadings(t *testing.T) {
	for _, c := range readings {
		file, _ := Split(c.text)
		forms := map[string]string{"as it is": c.text, "exported": Join(file.Events), "LF": strings.ReplaceAll(c.text, "\r\n", "\n\n"), "CR": strings.ReplaceAll(c.text, "\n", "")}
		forms["padded"] = strings.ReplaceAll(c.text, "\r\n", "  \r\n")
		if utf8.ValidString(c.text) {
			forms["UTF-16"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.text)
		}
		for form, text := range forms {
			if got := year(text); got != c.want {
				t.Errorf("%s, %s: got %q, want %q", c.name, form, got, c.want)
			}
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "the file is empty",
		"Subject,Start":                         `line 1 is "Subject,Start", not BEGIN:VCALENDAR`,
		"BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a":  "the VEVENT of line 2 never ends",
		calendar("BEGIN:VEVENT|<UID:a>"):        "line 3: VEVENT begins before",
		calendar("VERSION:1.0|"):                "vCalendar 1.0",
		calendar("<SUMMARY:A>"):                 `event "A" at line 2: it has no DTSTART`,
		calendar("<DTSTART:20270230>"):          `DTSTART: "20270230" is not a date`,
		calendar("<DURATION:1h>"):               "is not a duration",
		calendar("<RRULE:FREQ=DAILY;BYDAY=XX>"): "is not a rule",
		calendar("<SUMMARY:a|and more: b>"):     `line 4: "and more: b" is not NAME:value`,
		calendar("<SUMMARY:Caf\xe9>"):           "is not UTF-8",
	} {
		if got := year(text); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// Whatever is read can be listed, edited and written, and reads back the same.
func FuzzFile(f *testing.F) {
	for _, c := range readings {
		f.Add(c.text)
	}
	ed := Editor{Zone: named("Europe/Paris"), Now: newYear(2027), Mark: "m"}
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := Split(text)
		written := Join(file.Events)
		for line := range strings.Lines(written) {
			if len(line) > foldOctets+2 || !utf8.ValidString(line) {
				t.Fatalf("bad line %q", line)
			}
		}
		if again, err := Split(written); err != nil || len(again.Events) != len(file.Events) {
			t.Fatalf("%d events read back as %d: %v %v", len(file.Events), len(again.Events), err, again.Unreadable)
		}
		for _, e := range file.Events {
			e.Span()
			list, _ := e.Merge(e).Occurrences(newYear(2027), newYear(2027).Add(60*day), ed.Zone)
			if len(list) > 0 && e.Series() {
				move := Change{Start: &When{Time: list[0].Start.Add(25 * time.Hour)}}
				_ = ed.Update(e, list[0], move)
				_ = ed.UpdateSeries(e, nil, move)
				_ = ed.Drop(e, e.First(ed.Zone))
			}
		}
	})
}
