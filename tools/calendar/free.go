package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/calendar/ical"
)

//go:embed free.md
var freeDoc string

const maxFreeDays = 3660

type freeIn struct {
	Period
	Duration any `json:"duration" jsonschema:"like 30m or 1h30m"`
}

// slot is the earliest place for the duration in one free stretch.
type slot struct {
	Start     string `json:"start"`
	End       string `json:"end"`
	FreeUntil string `json:"free_until"`
}

type freeOut struct {
	Slots        []slot `json:"slots"`
	WorkingHours string `json:"working_hours"`
	Gaps
}

func (s *Service) freeTool() *tools.Tool {
	return tools.Define(tools.Spec[freeIn, freeOut]{
		Info:   tools.Info{Name: "calendar_free", Version: 1, Description: freeDoc, Effect: tools.Read, Look: true},
		Refine: func(input *jsonschema.Schema) { input.Properties["duration"].Types = []string{"string", "number"} },
		Assess: func(ctx context.Context, env *tools.Env, in freeIn) (tools.Assessment, error) {
			a, err := s.assessPeriod(ctx, env, "calendar_free", in.Period)
			if err == nil && in.Duration != nil && !tools.IsUnknown(fmt.Sprint(in.Duration)) {
				_, err = parseDuration(in.Duration)
			}
			return a, err
		},
		Run: s.free,
	})
}

// parseDuration reads 90m, 1.5 hours, 1 hour and 30 minutes, PT1H30M, 1:30, or a number of minutes.
func parseDuration(value any) (time.Duration, error) {
	text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
	if minutes, err := strconv.ParseFloat(text, 64); err == nil && minutes >= 5 { // 1 or 2 may well mean hours
		text += "m"
	}
	text = regexp.MustCompile(`^(\d+)[:h](\d\d)$`).ReplaceAllString(text, "${1}h${2}m")
	text = regexp.MustCompile(`^pt|\s|,\s|and|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?`).ReplaceAllString(text, "$1$2$3")
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Minute || d > 24*time.Hour {
		return 0, invalid(fmt.Errorf("cannot use duration %.40q: write it like 30m or 1h30m, up to 24h", fmt.Sprint(value)))
	}
	return d, nil
}

func (s *Service) free(ctx context.Context, call *tools.Call, in freeIn) (out freeOut, err error) {
	from, to, errPeriod := in.bounds(call.Zone, s.now())
	length, errLength := parseDuration(in.Duration)
	opens, errOpens := timeOfDay(call.WorkStart)
	closes, errCloses := timeOfDay(call.WorkEnd)
	if err := cmp.Or(errPeriod, errLength, errOpens, errCloses); err != nil {
		return out, err
	}
	if to.Sub(from.Time) > maxFreeDays*24*time.Hour {
		return out, invalid(fmt.Errorf("the period is over %d days: ask for a shorter one", maxFreeDays))
	}
	if closes <= opens { // a night shift
		closes += 24 * time.Hour
	}
	if now := s.now().In(call.Zone); from.String() == now.Format(time.DateOnly) { // "today" does not mean this morning
		from.Time = now.Truncate(15 * time.Minute).Add(15 * time.Minute)
	}
	busy, gaps, err := s.read(ctx, call, in.On, from.Time, to.Time)
	if err != nil {
		return out, err
	}
	busy = slices.DeleteFunc(busy, func(o ical.Occurrence) bool { return !blocks(o) })
	out = freeOut{Slots: []slot{}, WorkingHours: fmt.Sprintf("%s-%s %v", call.WorkStart, call.WorkEnd, call.WorkDays), Gaps: gaps}
	at := from.Time // all before this is taken or already offered
	offer := func(until time.Time) {
		if until.Sub(at) >= length {
			out.Slots = append(out.Slots, slot{at.Format(time.RFC3339), at.Add(length).Format(time.RFC3339), until.Format(time.RFC3339)})
		}
	}
	for noon := dayAt(from.Time, -12*time.Hour); dayAt(noon, 0).Before(to.Time); noon = dayAt(noon, 36*time.Hour) {
		if !slices.Contains(call.WorkDays, noon.Weekday()) {
			continue
		}
		end := slices.MinFunc([]time.Time{dayAt(noon, closes), to.Time}, time.Time.Compare)
		for at = later(at, dayAt(noon, opens)); len(busy) > 0 && busy[0].Start.Before(end); busy = busy[1:] {
			offer(busy[0].Start)
			at = later(at, busy[0].End)
		}
		offer(end)
	}
	return out, nil
}

func blocks(o ical.Occurrence) bool { return !o.Free && o.End.After(o.Start) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func timeOfDay(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.Replace(text, ":", "h", 1) + "m")
	if err != nil {
		return 0, fmt.Errorf("the working hours hold %q: set them like 09:00 in your profile", text)
	}
	return d, nil
}
