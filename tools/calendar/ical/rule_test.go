package ical

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"errand/internal/wallclock"
)

// randomRule leaves out rules that never match, on which rrule-go would run to the year 9999.
func randomRule(r *rand.Rand) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	days := func() string { return pick(";BYDAY=MO", ";BYDAY=TU,SU", ";BYDAY=MO,TU,WE,TH,FR") }
	rule := pick(
		"YEARLY"+pick("", ";BYMONTH=2,7", ";BYYEARDAY=1,100,-1", ";BYDAY=20MO,-2FR", ";BYMONTH=3;BYDAY=-1SU", ";BYWEEKNO=1,20,-1"+days(), ";BYMONTHDAY=-1,15"),
		"MONTHLY"+pick("", days(), ";BYDAY=1FR,-2MO,5WE", ";BYMONTHDAY=31,-30", ";BYMONTHDAY=13;BYDAY=FR", days()+";BYSETPOS=-1,2"),
		"WEEKLY"+pick("", days(), days()+";BYMONTH=1,6", ";BYHOUR=8,20"),
		"DAILY"+pick("", days(), ";BYMONTH=12", ";BYHOUR=9,17;BYMINUTE=0,30;BYSETPOS=2"),
		"HOURLY"+pick("", days(), ";BYMINUTE=5,35"),
	)
	return "FREQ=" + rule + pick("", ";INTERVAL=2", ";INTERVAL=5") + pick("", ";WKST=SU") + pick("", "", ";COUNT=30", ";UNTIL=20290317T120000Z")
}

func TestRulesAgreeWithRRuleGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	compared := 0
	for range 1500 {
		text := randomRule(r)
		option, _ := rrule.StrToROption(text)
		option.Dtstart = newYear(2026).Add(time.Duration(r.IntN(1e6)) * time.Minute)
		theirs, _ := rrule.NewRRule(*option)
		start := theirs.After(option.Dtstart, true) // RFC 5545 leaves a start that is off its rule undefined
		if start.IsZero() {
			continue
		}
		theirs.DTStart(start)
		from := start.Add(time.Second + time.Duration(r.IntN(r.IntN(2000)+1))*day)
		to := from.Add(time.Duration(r.IntN(800)) * day)
		ours, err := parseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := ours.expand(stamp{wall: start, zone: time.UTC}, from, to, new(0))
		if want := theirs.Between(from, to, true); err != nil || !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%s from %v, between %v and %v: %v\n got %.300v\nwant %.300v", text, start, from, to, err, fmt.Sprint(got), fmt.Sprint(want))
		}
		compared += len(got)
	}
	if compared < 100_000 {
		t.Fatalf("only %d occurrences were compared", compared)
	}
}

func TestRulesThatNeverMatchEnd(t *testing.T) {
	for _, text := range []string{"FREQ=HOURLY;INTERVAL=2;BYHOUR=1", "FREQ=MONTHLY;BYDAY=53MO", "FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "FREQ=DAILY;BYSETPOS=2"} {
		r, err := parseRule(text)
		if err == nil {
			_, err = r.expand(stamp{wall: newYear(2027)}, newYear(2027), Forever, new(0))
		}
		if !errors.Is(err, errSteps) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// A written zone, read back as a custom one, must be the zone.
func TestWrittenZonesReadBack(t *testing.T) {
	for _, name := range []string{
		"Europe/London", "Europe/Dublin", "America/New_York", "America/Sao_Paulo", "America/Santiago", "America/Nuuk",
		"Australia/Lord_Howe", "Asia/Jerusalem", "Asia/Kolkata", "Africa/Casablanca", "Africa/Cairo", "Pacific/Apia",
	} {
		zone, err := defined(vtimezone("Custom", named(name), 1990))
		if err != nil {
			t.Fatal(err)
		}
		for at := newYear(1990); at.Year() < lastListedYear; at = at.Add(11 * time.Hour) {
			if got, want := wallclock.Of(at.In(zone)), wallclock.Of(at.In(named(name))); !got.Equal(want) {
				t.Fatalf("%s at %v: got %v, want %v", name, at, got, want)
			}
		}
	}
	if c := vtimezone("Europe/Paris", named("Europe/Paris"), 2027); len(c.children) != 3 {
		t.Errorf("a zone with one rule each way is written as:\n%s", c)
	}
}
