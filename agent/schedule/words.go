package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	numbers  = regexp.MustCompile(`^\d+(,\d+)*$`)
	number   = regexp.MustCompile(`[0-9]+|[A-Za-z]+`)
	dayNames = map[string]string{"1-5": "every weekday", "mon-fri": "every weekday", "0,6": "every weekend day", "6,0": "every weekend day"}
)

// Words describes a valid five-field schedule, such as "every weekday at 07:00".
func Words(spec string) string {
	f := strings.Fields(strings.ToLower(strings.ReplaceAll(spec, "?", "*")))
	minute, hour, day, month, weekday := f[0], f[1], f[2], f[3], f[4]
	var days []string
	if weekday != "*" {
		days = append(days, dayNames[weekday])
		if days[0] == "" {
			days[0] = "every " + list(weekday, "day", func(n int) string { return time.Weekday(n % 7).String() })
		}
	}
	if day != "*" {
		days = append(days, "on day "+list(day, "day", strconv.Itoa)+" of the month")
	}
	when := strings.Join(days, ", and ")
	if month != "*" {
		when = strings.TrimSpace(when + " in " + list(month, "month", func(n int) string { return time.Month(n).String() }))
	}
	if numbers.MatchString(minute) && numbers.MatchString(hour) {
		if len(days) == 0 {
			when = strings.TrimSpace("every day " + when)
		}
		return when + " at " + join(clockTimes(minute, hour))
	}
	often := "at minute " + list(minute, "minute", strconv.Itoa) + " of the hour"
	if step, ok := strings.CutPrefix(minute, "*/"); ok {
		often = "every " + step + " minutes"
	} else if minute == "*" {
		often = "every minute"
	}
	if hour != "*" {
		often += ", in hour " + list(hour, "hour", strconv.Itoa)
	}
	return strings.TrimSuffix(often+", "+when, ", ")
}

func clockTimes(minutes, hours string) (times []string) {
	for hour := range strings.SplitSeq(hours, ",") {
		for minute := range strings.SplitSeq(minutes, ",") {
			times = append(times, fmt.Sprintf("%02s:%02s", hour, minute))
		}
	}
	slices.Sort(times)
	return times
}

// list writes out a field such as 1-5,7 or */2.
func list(field, unit string, name func(int) string) string {
	var parts []string
	for part := range strings.SplitSeq(field, ",") {
		span, step, stepped := strings.Cut(part, "/")
		span = number.ReplaceAllStringFunc(span, func(s string) string {
			if n, err := strconv.Atoi(s); err == nil {
				return name(n)
			}
			return strings.ToUpper(s[:1]) + s[1:]
		})
		if span = strings.NewReplacer("-", " to ", "*", "any").Replace(span); stepped {
			span += " in steps of " + step + " " + unit + "s"
		}
		parts = append(parts, span)
	}
	return join(parts)
}

func join(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return parts[0]
}
