package watch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
	t "errand/cli/terminal"
)

// field shows a named value uncut. Further lines get a gutter, so that none can pass for a line of ours.
func field(indent, name string, value any) []t.Row {
	text, isText := value.(string)
	if !isText {
		var b bytes.Buffer
		_ = t.JSON(&b, value) // it came from JSON
		text = strings.TrimSuffix(b.String(), "\n")
	}
	label := t.Dim.Of(indent + name + ": ")
	if !strings.Contains(text, "\n") {
		return []t.Row{{label, t.Plain.Of(text)}}
	}
	rows := []t.Row{{label}}
	for line := range strings.Lines(text) {
		rows = append(rows, t.Row{t.Dim.Of(indent + "│ "), t.Plain.Of(strings.TrimSuffix(line, "\n"))})
	}
	return rows
}

func fields(indent string, object map[string]any) (rows []t.Row) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		rows = append(rows, field(indent, name, object[name])...)
	}
	return rows
}

// object reads a value as a JSON object, and keeps every digit of its numbers.
func object(value any) map[string]any {
	data, _ := json.Marshal(value) // it came from JSON
	decoded, _ := plan.DecodeValue(data)
	fields, _ := decoded.(map[string]any) // what is no object has none
	return fields
}

// planRows shows all that a plan says. A title is only the model's word, so the tool and arguments stand beside it.
func planRows(p *plan.Plan, steps []agent.Step) []t.Row {
	rows := []t.Row{{}, {t.Bold.Of(strings.TrimSuffix("Plan: "+p.Summary, ": "))}}
	kept := map[string]machine.Status{}
	for _, step := range steps {
		if step.Kept {
			kept[step.ID] = step.Status
		}
	}
	for i, step := range p.Steps {
		head := t.Row{t.Plain.Of(fmt.Sprintf("%3d. %s  ", i+1, cmp.Or(step.Title, step.ID))), t.Bold.Of(step.Tool)}
		if step.Title != "" {
			head = append(head, t.Dim.Of(" as "+step.ID))
		}
		if status := kept[step.ID]; status != "" {
			rows = append(rows, append(head, t.Dim.Of("  (already "+string(status)+")")))
			continue
		}
		options := object(step)
		maps.DeleteFunc(options, func(name string, _ any) bool { return slices.Contains([]string{"id", "title", "tool", "args"}, name) })
		rows = slices.Concat(append(rows, head), fields("       ", step.Args), fields("     ↳ ", options))
	}
	if p.Result != nil {
		rows = append(rows, field("  ", "result", p.Result)...)
	}
	return rows
}

// decisionRows shows all that is needed to make a decision.
func decisionRows(d *agent.Decision, task *agent.Task) (rows []t.Row) {
	if d.Kind == machine.KindPlan {
		return proposalRows(d, task)
	}
	subject := cmp.Or(d.Step, "the planner")
	if d.Item > 0 {
		subject += fmt.Sprintf(", item %d", d.Item)
	}
	heading := map[string]string{
		machine.KindPermission: "Permission for %s", machine.KindFailure: "A failure in %s",
		machine.KindUnknown: "It is not known whether %s happened", machine.KindQuestion: "A question from %s",
	}[d.Kind]
	rows = []t.Row{{}, {t.Yellow.Of(fmt.Sprintf(cmp.Or(heading, "A decision on %s"), subject))}}
	if d.Kind == machine.KindQuestion {
		return append(rows, field("  ", "question", d.Question)...)
	}
	rows = slices.Concat(append(rows, t.Row{t.Bold.Of("  " + d.Tool)}), fields("    ", object(d.Args)))
	for _, stop := range d.Stops {
		rows = append(rows, field("  ", "why", stop.Message)...)
	}
	if why := cmp.Or(d.Error, d.Reason); why != "" {
		rows = append(rows, field("  ", "why", why)...)
	}
	return rows
}

func proposalRows(d *agent.Decision, task *agent.Task) []t.Row {
	rows := append(planRows(d.Plan, task.Steps), t.Row{})
	say := func(style t.Style, label, text string) {
		rows = append(rows, t.Row{style.Of(fmt.Sprintf("  %-10s", label)), t.Plain.Of(text)})
	}
	if d.Reason != "" {
		say(t.Yellow, "Why", d.Reason)
	}
	for _, step := range task.Replaces {
		if !slices.ContainsFunc(d.Plan.Steps, func(now plan.Step) bool { return now.ID == step.ID && reflect.DeepEqual(now, step) }) {
			say(t.Dim, "Replaces", step.ID+": "+cmp.Or(step.Title, step.Tool))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Inputs)) {
		rows = append(rows, field("  ", "inputs."+name, d.Inputs[name])...)
	}
	if len(d.Writes) == 0 {
		say(t.Green, "Changes", "nothing")
	}
	remarks := func(style t.Style, label string, list []agent.Remark) {
		for _, remark := range list {
			say(style, label, remark.Step+": "+remark.Text)
		}
	}
	remarks(t.Yellow, "Changes", d.Writes)
	remarks(t.Yellow, "Network", d.Sends)
	remarks(t.Red, "No undo", d.Irreversible)
	remarks(t.Red, "Denied", d.Denied)
	if s := d.Schedule; s != nil && len(s.Next) > 0 {
		say(t.Yellow, "Repeats", s.Words+", first on "+s.Next[0].Format("Mon 2 Jan 15:04 -07:00"))
	}
	return rows
}

var marks = map[machine.Status]t.Span{
	machine.Succeeded: t.Green.Of("✓ "), machine.Failed: t.Red.Of("✗ "), machine.Cancelled: t.Yellow.Of("■ "), machine.Skipped: t.Dim.Of("- "),
	machine.Waiting: t.Yellow.Of("? "), machine.Running: t.Plain.Of("… "), machine.Pending: t.Dim.Of("· "),
}

func stepRows(s agent.Step) []t.Row {
	head := t.Row{marks[s.Status], t.Plain.Of(cmp.Or(s.Title, s.ID))}
	if s.Status != machine.Succeeded {
		head = append(head, t.Plain.Of(": "+string(s.Status)))
	}
	if s.MayHaveHappened {
		head = append(head, t.Yellow.Of(", but it may have happened"))
	}
	if !s.Started.IsZero() && s.Ended.After(s.Started) {
		head = append(head, t.Dim.Of("  "+s.Ended.Sub(s.Started).Round(time.Millisecond).String()))
	}
	return append([]t.Row{head}, trouble("    ", s.Error, s.Reason)...)
}

func trouble(indent, failure, reason string) (rows []t.Row) {
	if failure != "" {
		rows = field(indent, "error", failure)
	}
	if reason != "" && reason != failure {
		rows = append(rows, field(indent, "reason", reason)...)
	}
	return rows
}

const maxFiles = 12

// outcomeRows says what the records show of a task, whatever its answer claims.
func outcomeRows(task *agent.Task) (rows []t.Row) {
	for _, file := range task.Files[:min(len(task.Files), maxFiles)] {
		rows = append(rows, t.Row{t.Dim.Of("  " + file.Change + " "), t.Plain.Of(file.Path)})
	}
	if more := len(task.Files) - maxFiles; more > 0 {
		rows = append(rows, t.Row{t.Dim.Of(fmt.Sprintf("  and %d more files, which errand show --json lists", more))})
	}
	rows = append(rows, t.Row{marks[task.Status], t.Bold.Of("Task " + task.ID + ": " + string(task.Status))})
	return append(rows, trouble("  ", task.Error, task.Reason)...)
}

// Describe shows a task as it stands, all but its answer.
func Describe(task *agent.Task) []t.Row {
	var rows []t.Row
	if task.Goal != "" {
		rows = field("", "request", task.Goal)
	}
	if task.Plan != nil && !slices.ContainsFunc(task.Decisions, func(d agent.Decision) bool { return d.Kind == machine.KindPlan }) {
		rows = append(append(rows, planRows(task.Plan, nil)...), t.Row{})
		for _, step := range task.Steps {
			rows = append(rows, stepRows(step)...)
		}
	}
	for _, d := range task.Decisions {
		rows = append(append(rows, decisionRows(&d, task)...), howToAnswer(&d))
	}
	return append(rows, outcomeRows(task)...)
}

func howToAnswer(d *agent.Decision) t.Row {
	return t.Row{t.Plain.Of("To answer: "), t.Bold.Of("errand decide " + d.ID + " " + strings.Join(d.Choices, "|"))}
}
