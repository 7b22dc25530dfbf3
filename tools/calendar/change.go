package calendar

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
)

// Details are what creating and changing an event have in common.
type Details struct {
	End         string  `json:"end,omitempty" jsonschema:"a time; for whole days, the day after the last"`
	Location    *string `json:"location,omitempty"`
	Description *string `json:"description,omitempty"`
	Repeat      string  `json:"repeat,omitempty" jsonschema:"daily, weekdays, weekly, monthly, yearly, or a rule like FREQ=WEEKLY;COUNT=10"`
}

// change reads the arguments of a write. An assessment leaves out those that are not yet known.
// An end with no date falls on the start's day, or else on c's.
func (d Details) change(c clock, summary, start string, assessing bool) (change ical.Change, err error) {
	change = ical.Change{Location: d.Location, Description: d.Description}
	if strings.TrimSpace(summary) != "" {
		change.Summary = &summary
	}
	if assessing && c.day == "" && tools.IsUnknown(start) {
		c.day = "2000-01-01"
	}
	if change.Start, err = c.optional("start", start, assessing); err != nil {
		return change, err
	}
	if change.Start != nil {
		c.day = change.Start.Format(time.DateOnly)
	}
	if change.End, err = c.optional("end", d.End, assessing); err != nil {
		return change, err
	}
	if change.Start != nil && change.End != nil {
		err = ical.CheckOrder(*change.Start, *change.End)
	}
	if err == nil && d.Repeat != "" && (!assessing || !tools.IsUnknown(d.Repeat)) {
		change.Repeat, err = ruleOf(d.Repeat)
	}
	return change, invalid(err)
}

func ruleOf(repeat string) (*string, error) {
	rule := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(repeat)), "RRULE:")
	switch rule {
	case "NONE", "NEVER":
		return new(""), nil
	case "DAILY", "WEEKLY", "MONTHLY", "YEARLY":
		rule = "FREQ=" + rule
	case "WEEKDAYS":
		rule = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
	}
	if err := ical.CheckRule(rule); err != nil {
		return nil, fmt.Errorf("repeat: %w", err)
	}
	return &rule, nil
}

// editor's mark is the same for every attempt of a call.
func (s *Service) editor(call *tools.Call) ical.Editor {
	return ical.Editor{Zone: call.Zone, Now: s.now(), Mark: fmt.Sprintf("%.16x", sha256.Sum256([]byte(call.Task+"\n"+call.Key)))}
}
