package schedule_test

import (
	"strings"
	"testing"
	"time"

	"errand/agent/schedule"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestNextOverClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, spec, after, want string }{
		{"Europe/Brussels", "30 2 * * *", "2026-03-28T00:00:00Z", "28 02:30+01, 29 03:00+02, 30 02:30+02"},
		{"Europe/Brussels", "30 2 * * *", "2026-10-24T00:00:00Z", "24 02:30+02, 25 02:30+02, 26 02:30+01"},
		{"Europe/Brussels", "30 2 * * *", "2026-10-25T01:10:00Z", "26 02:30+01"},
		{"Europe/Brussels", "0 2,3 * * *", "2026-03-29T00:00:00Z", "29 03:00+02, 30 02:00+02"},
		{"Europe/Brussels", "30 * * * *", "2026-03-29T00:00:00Z", "29 01:30+01, 29 03:30+02, 29 04:30+02"},
		{"Europe/Brussels", "0 * * * *", "2026-10-24T23:30:00Z", "25 02:00+02, 25 02:00+01, 25 03:00+01"},
		{"Europe/Brussels", "0 * 1 7 *", "2026-01-01T00:00:00Z", "01 00:00+02, 01 01:00+02"},
		{"America/Santiago", "0 0 * * *", "2026-09-05T00:00:00Z", "05 00:00-04, 06 01:00-03, 07 00:00-03"},
		{"UTC", "0 7 13 * 5", "2026-01-08T00:00:00Z", "09 07:00+00, 13 07:00+00, 16 07:00+00"},
	} {
		after, _ := time.Parse(time.RFC3339, c.after)
		runs, err := schedule.Next(c.spec, zone(t, c.zone), after, strings.Count(c.want, ",")+1)
		var got []string
		for _, run := range runs {
			got = append(got, run.Format("02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want || err != nil {
			t.Errorf("%q in %s after %s: got %v (%v), want %s", c.spec, c.zone, c.after, got, err, c.want)
		}
	}
}

// The years are leap years, one within the zone files' tables and one past them.
func TestEveryDayAndEveryHourHasOneRun(t *testing.T) {
	for _, name := range []string{"Europe/Brussels", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca"} {
		for _, year := range []int{2028, 2040} {
			start := time.Date(year, 1, 1, 12, 0, 0, 0, zone(t, name))
			for _, spec := range []string{"0 0 * * *", "30 1 * * *", "15 2 * * *"} {
				runs, _ := schedule.Next(spec, start.Location(), start, 400)
				for i := range 400 {
					if day := start.AddDate(0, 0, i+1); runs[i].YearDay() != day.YearDay() {
						t.Fatalf("%q in %s: run %d is at %s", spec, name, i, runs[i])
					}
				}
			}
			runs, _ := schedule.Next("*/30 * * * *", start.Location(), start, 400*48)
			for i, run := range runs[1:] {
				if run.Sub(runs[i]) != 30*time.Minute {
					t.Fatalf("in %s, %s follows %s", name, run, runs[i])
				}
			}
		}
	}
}

func TestWords(t *testing.T) {
	for spec, want := range map[string]string{
		"0 7 * * 1-5":     "every weekday at 07:00",
		"5 7,19 * * *":    "every day at 07:05 and 19:05",
		"0 9 * * 1,7":     "every Monday and Sunday at 09:00",
		"0 9 1 1,7 *":     "on day 1 of the month in January and July at 09:00",
		"0 9 13 * 5":      "every Friday, and on day 13 of the month at 09:00",
		"*/15 * * * *":    "every 15 minutes",
		"30 9-17 * * 1-5": "at minute 30 of the hour, in hour 9 to 17, every weekday",
	} {
		if got := schedule.Words(spec); got != want {
			t.Errorf("%q reads %q, want %q", spec, got, want)
		}
	}
}

func FuzzValidSchedulesRunAndHaveWords(f *testing.F) {
	for _, spec := range []string{"0 7 * * MON-FRI", "*/7 1-23/2 ? JAN *", "0 0 29 2 *", "0 0 30 2 *", "0 22-2 * * 6,", "@daily", ", * * * *"} {
		f.Add(spec)
	}
	brussels, now := zone(f, "Europe/Brussels"), time.Date(2026, 3, 29, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, spec string) {
		if schedule.Check(spec) != nil {
			return
		}
		runs, err := schedule.Next(spec, brussels, now, 2)
		if err != nil || len(runs) != 2 || !runs[0].After(now) || !runs[1].After(runs[0]) || schedule.Words(spec) == "" {
			t.Errorf("%q runs at %v (%v)", spec, runs, err)
		}
	})
}
