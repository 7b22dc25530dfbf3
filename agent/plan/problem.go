package plan

import (
	"fmt"
	"strings"
)

// Problem is one fault in a plan.
type Problem struct {
	// Step is the step's id, "#3" for the third step if its id does not identify it, or "" for the plan itself.
	Step string `json:"step,omitempty"`
	// Field is a path such as args.moves[0].from.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	// Line counts from 1, and is 0 until Locate finds it.
	Line int `json:"line,omitempty"`
}

func (p Problem) String() string {
	var where []string
	if p.Line > 0 {
		where = append(where, fmt.Sprintf("line %d", p.Line))
	}
	if p.Step != "" {
		where = append(where, "step "+p.Step)
	}
	if p.Field != "" {
		where = append(where, p.Field)
	}
	if len(where) == 0 {
		return p.Message
	}
	return strings.Join(where, ", ") + ": " + p.Message
}

// Problems is all that is wrong with a plan. As an error it has one line for each.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// maxProblems keeps the reply to a huge, broken plan small and quick.
const maxProblems = 100

// report gathers problems under the step that is being looked at.
type report struct {
	step     string
	problems Problems
}

func (r *report) full() bool { return len(r.problems) > maxProblems }

func (r *report) add(field, format string, args ...any) {
	switch {
	case len(r.problems) < maxProblems:
		r.problems = append(r.problems, Problem{Step: r.step, Field: clip(field, 200), Message: fmt.Sprintf(format, args...)})
	case !r.full():
		r.problems = append(r.problems, Problem{Message: fmt.Sprintf("only the first %d problems are listed", maxProblems)})
	}
}

// clip shortens text for a message.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// below extends the path of a field.
func below(field, key string) string {
	if field == "" {
		return key
	}
	return field + "." + key
}

func itemOf(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }
