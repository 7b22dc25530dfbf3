package machine_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"errand/agent/journal"
	. "errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// words is a line of a scenario.
type words []string

func parse(line string) words { return strings.Fields(line) }

func (w words) has(flag string) bool { return slices.Contains(w, flag) }

func (w words) word(i int) string {
	if i >= len(w) {
		return ""
	}
	return w[i]
}

func (w words) value(key string) string {
	for _, word := range w {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			return value
		}
	}
	return ""
}

func (w words) list(key string) []string {
	if w.value(key) == "" {
		return nil
	}
	return strings.Split(w.value(key), ",")
}

func (w words) number(key string, otherwise int) int {
	return must(strconv.Atoi(cmp.Or(w.value(key), strconv.Itoa(otherwise))))
}

func (w words) duration(key string, otherwise time.Duration) time.Duration {
	return must(time.ParseDuration(cmp.Or(w.value(key), otherwise.String())))
}

// proposal reads a step from each line. The line is kept as the step's title.
func proposal(lines []string, author Author) *Proposal {
	p := &Proposal{Plan: &plan.Plan{Steps: []plan.Step{}}, Author: author}
	for _, line := range lines {
		w := parse(line)
		step := plan.Step{ID: w[0], Title: strings.Join(w, " "), Tool: w[1], OnError: w.value("on_error")}
		terms := Terms{Effect: tools.Effect(w[1]), After: w.list("after"), Sends: w.list("sends"), Private: w.list("private"), Harmless: w.has("look")}
		if w.has("agent") {
			step.Tool, terms.MaxCalls, terms.Timeout = AgentTool, w.number("max_calls", 50), w.duration("timeout", 2*time.Hour)
		}
		if n := w.number("items", -1); n >= 0 {
			step.ForEach = append([]any{}, slices.Repeat([]any{"x"}, n)...)
		}
		if n := w.number("retries", -1); n >= 0 {
			step.Retries = &n
		}
		p.Plan.Steps, p.Terms = append(p.Plan.Steps, step), append(p.Terms, terms)
	}
	p.Hash = journal.Hash(must(journal.Marshal(p.Plan)))[:4]
	return p
}

var refPattern = regexp.MustCompile(`^(\w*)(?:\[(\d+)\])?(?:#(\d+)(?:\.(\d+))?)?$`)

func parseRef(text string) Ref {
	m := refPattern.FindStringSubmatch(text)
	number := func(i int) int { return must(strconv.Atoi("0" + m[i])) }
	return Ref{Step: m[1], Item: number(2), Turn: number(3), Call: number(4)}
}

func name(r Ref) string {
	return r.Step + part("[%v]", r.Item) + part("#%v", r.Turn) + part(".%v", r.Call)
}

// part formats a value unless it is zero.
func part[T comparable](format string, v T) string {
	if v == *new(T) {
		return ""
	}
	return fmt.Sprintf(format, v)
}

func describe(e *Event) string {
	text := "event " + e.Type + part(" %s", name(e.Ref)) + part(" kind=%s", e.Kind) + part(" choice=%s", e.Choice) + part(" hash=%s", e.PlanHash) +
		part(" by=%s", e.By) + part(" status=%s", e.Status) + part(" items=%d", e.Items)
	if e.Attempt > 1 {
		text += part(" attempt=%d", e.Attempt)
	}
	if e.DelayMS != nil {
		text += fmt.Sprint(" delay_ms=", *e.DelayMS)
	}
	return text + part(" may_have_happened=%v", e.MayHaveHappened) + part(" answer=%q", e.Answer) + part(" error=%q", e.Error) + part(" reason=%q", e.Reason)
}
