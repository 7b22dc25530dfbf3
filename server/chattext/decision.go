package chattext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
)

// maxShown is the most that a person is asked to read, and an app to send back, in one message.
const maxShown = 64 << 10

var headings = map[string]string{
	machine.KindPlan: "This plan needs your approval.", machine.KindPermission: "A step needs your permission.", machine.KindFailure: "A step failed.",
	machine.KindUnknown: "It is not known whether this step happened.", machine.KindQuestion: "Errand has a question.",
}

// Describe shows all that is needed to make a decision, and links to the task's page. If that is too long it only links, and whole is false.
func Describe(d *agent.Decision, link string) (text string, whole bool) {
	body := details(d)
	if len(body) > maxShown {
		return fmt.Sprintf("%s It is too long to show here. [Open it in Errand](%s).", headings[d.Kind], link), false
	}
	return fmt.Sprintf("%s [Open it in Errand](%s).\n\n%s", headings[d.Kind], link, Verbatim(body)), true
}

// Prompt is Describe for a chat, in which the next message may answer. answerable says whether it can.
func Prompt(d *agent.Decision, link string, canApprove bool) (text string, answerable bool) {
	text, whole := Describe(d, link)
	how := "Decide there, then reply `continue`."
	if answerable = whole && canApprove; answerable && d.Kind == machine.KindQuestion {
		how = "Reply with your answer."
	} else if answerable {
		words := slices.DeleteFunc(slices.Clone(d.Choices), func(choice string) bool { return choice == "edit" })
		how = "Reply with one of: `" + strings.Replace(strings.Join(words, "`, `"), "revise", "revise: what to change", 1) + "`."
	}
	return fmt.Sprintf("%s\n\n%s `cancel` stops the task.\n\n`%s%s`", text, how, marker, d.ID), answerable
}

func details(d *agent.Decision) string {
	var lines []string
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+visible(value))
		}
	}
	if p := d.Plan; p != nil {
		add("Summary: ", p.Summary)
		for i := range p.Steps {
			lines = append(lines, stepLines(i+1, &p.Steps[i])...)
		}
		add("Inputs: ", encode(d.Inputs))
		add("Result: ", encode(p.Result))
	}
	if d.Schedule != nil {
		add("Runs again: ", d.Schedule.Words)
	}
	for i, remarks := range [][]agent.Remark{d.Writes, d.Sends, d.Irreversible, d.Denied} {
		for _, remark := range remarks {
			add([]string{"Changes: ", "Network: ", "Cannot be undone: ", "Will be refused: "}[i], remark.Step+": "+remark.Text)
		}
	}
	if add("Step: ", d.Step); d.Kind != machine.KindQuestion || d.Step != "" {
		add("Tool: ", d.Tool)
		add("Arguments: ", string(d.Args))
	}
	for _, stop := range d.Stops {
		add("Why: ", stop.Message)
	}
	add("Why: ", d.Reason)
	add("Error: ", d.Error)
	add("Question: ", d.Question)
	return strings.Join(lines, "\n")
}

func stepLines(n int, step *plan.Step) []string {
	lines := []string{visible(strings.TrimSpace(fmt.Sprintf("%d. %s [%s] %s", n, step.ID, step.Tool, step.Title)))}
	// Going through JSON shows every field, also those that the plan language gains later.
	decoded, _ := plan.DecodeValue([]byte(encode(step)))
	fields, _ := decoded.(map[string]any)
	for _, shown := range []string{"id", "tool", "title", "args"} {
		delete(fields, shown)
	}
	for i, values := range []map[string]any{step.Args, fields} {
		var group []string
		for name, value := range values {
			whole, _ := journal.Marshal(value) // it came from JSON
			group = append(group, visible(fmt.Sprintf([]string{"   %s = %s", "   (%s %s)"}[i], name, whole)))
		}
		slices.Sort(group)
		lines = append(lines, group...)
	}
	return lines
}

// encode gives "" for nothing.
func encode(v any) string {
	whole, _ := journal.Marshal(v) // it came from JSON
	if string(whole) == "null" {
		return ""
	}
	return string(whole)
}

// visible spells out what could start a line of its own, reorder text or hide in it.
func visible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
