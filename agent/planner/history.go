package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
)

// Whatever the window, a prompt has at most maxHistory earlier tasks, and maxRecorded steps of each.
const maxHistory, maxRecorded = 50, 15

// exchange is an earlier task as the planner sees it.
type exchange struct {
	goal, answer string
	// record says what its plan did. It is kept apart from the answer, or models would learn to write such text.
	record string
}

// recall gives the prompt the conversation's earlier tasks, newest first.
func (t *Turn) recall(ctx context.Context, p *prompt) error {
	previous, imported := true, t.imported
	for earlier, err := range journal.Earlier(ctx, t.planner.Gate.DB, t.row) {
		if err != nil {
			return err
		}
		if p.older = len(p.history) == maxHistory; p.older {
			break
		}
		e := exchange{goal: earlier.Goal, answer: "(" + string(earlier.Status()) + ")"}
		if e.goal == "" {
			e.goal = "(a supplied plan)"
		}
		if r := earlier.Result; r != nil && r.Answer != "" {
			e.answer = r.Answer
		}
		e.goal += attached(earlier) + clarified(earlier)
		if earlier.Latest != nil || earlier.Status() == machine.Failed {
			if e.record, err = t.record(ctx, earlier, previous && earlier.Ran()); err != nil {
				return err
			}
			previous = previous && !earlier.Ran()
		}
		p.history, p.private, p.outside = append(p.history, e), machine.Union(p.private, earlier.Private), p.outside || earlier.Outside
		imported = earlier.Request.History
	}
	for _, e := range slices.Backward(imported) {
		if p.older = len(p.history) == maxHistory; p.older {
			break
		}
		p.history = append(p.history, exchange{goal: e.Goal, answer: e.Answer})
	}
	return nil
}

func (t *Turn) record(ctx context.Context, earlier *journal.Task, previous bool) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "- Task %s (%q) is %s.", earlier.ID, journal.Clip(earlier.Goal, 60), earlier.Status())
	if r := earlier.Result; r != nil && r.Error != "" {
		fmt.Fprintf(&b, " Error: %s", journal.Clip(r.Error, 300))
	}
	if earlier.Approved == nil && earlier.Latest != nil {
		b.WriteString(" Its plan did not run.")
	}
	if earlier.Wrote {
		files, err := t.planner.Changed(ctx, earlier.ID)
		if err != nil {
			return "", err
		}
		if len(files) > 0 {
			fmt.Fprintf(&b, " It changed the files %s.", journal.Clip(fmt.Sprintf("%q", files), 400))
		}
		fmt.Fprintf(&b, ` To undo it, propose one step with tool %s and args {"task":%q}.`, restoreTool, earlier.ID)
	}
	prefix, room := "", 100
	if previous {
		prefix, room = "previous.", 300
	}
	for _, st := range earlier.Steps[:min(len(earlier.Steps), maxRecorded)] {
		args, _ := journal.Marshal(st.Args) // they have been journalled
		fmt.Fprintf(&b, "\n  %s%s: %s %s, %s", prefix, st.ID, st.Tool, journal.Preview(args, room), st.Status)
	}
	if more := len(earlier.Steps) - maxRecorded; more > 0 {
		fmt.Fprintf(&b, "\n  … [%d more steps cut]", more)
	}
	return b.String(), nil
}

// remembered returns the newest n earlier tasks as messages, and their records. Each text is cut to limit bytes.
func (p *prompt) remembered(n, limit int) (messages []model.Message, records string) {
	for i := n - 1; i >= 0; i-- {
		e := p.history[i]
		p.cut = p.cut || max(len(e.goal), len(e.answer)) > limit
		messages = append(messages,
			model.Message{Role: model.User, Text: journal.Clip(e.goal, limit)}, model.Message{Role: model.Assistant, Text: journal.Clip(e.answer, limit)})
		if e.record != "" {
			records += e.record + "\n"
		}
	}
	if records != "" {
		records = "Earlier tasks in this conversation:\n" + records
	}
	if n < len(p.history) || p.older {
		records = "Older messages of this conversation are left out.\n" + records
	}
	return messages, records
}
