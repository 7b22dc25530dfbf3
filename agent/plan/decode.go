package plan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth limits how deep a plan's lists and objects may nest.
const maxDepth = 64

var tooDeep = fmt.Sprintf("lists and objects are nested more than %d deep", maxDepth)

// Decode reads a plan in JSON. Its error is Problems. It checks the form of the plan; Check does the rest.
func Decode(json []byte) (*Plan, error) { return whole(decode(json)) }

// Diagnose adds to the problems that Decode found those that check finds in what could be read, so that all come at once.
func Diagnose(json []byte, check func(*Plan) error) error {
	p, form := decode(json)
	if p == nil || len(p.Steps) == 0 || len(form) > maxProblems {
		return form
	}
	more, _ := errors.AsType[Problems](check(p))
	for _, problem := range more {
		if !slices.ContainsFunc(form, func(known Problem) bool { return known.Step == problem.Step && known.Field == problem.Field }) {
			form = append(form, problem)
		}
	}
	return form
}

// whole withholds a plan that was only partly read.
func whole(p *Plan, problems Problems) (*Plan, error) {
	if problems != nil {
		return nil, problems
	}
	return p, nil
}

func decode(json []byte) (*Plan, Problems) {
	v, err := decodeJSON(json)
	if err != nil {
		problem := Problem{Message: "the plan is not valid JSON: " + jsonFault(err)}
		if at := new(jsontext.SyntacticError); errors.As(err, &at) {
			problem.Line = 1 + bytes.Count(json[:min(int(at.ByteOffset), len(json))], []byte("\n"))
		}
		return nil, Problems{problem}
	}
	if deeper(v, maxDepth) {
		return nil, Problems{{Message: tooDeep}}
	}
	return build(v)
}

func deeper(v any, limit int) bool {
	switch v := v.(type) {
	case []any:
		return limit == 0 || slices.ContainsFunc(v, func(item any) bool { return deeper(item, limit-1) })
	case map[string]any:
		for _, field := range v {
			if limit == 0 || deeper(field, limit-1) {
				return true
			}
		}
	}
	return false
}

// form takes the fields of one object of a plan, one by one. A null counts as absent.
type form struct {
	*report
	path   string
	fields map[string]any
}

func (r *report) open(path string, v any, what string) form {
	fields, ok := v.(map[string]any)
	if !ok {
		r.add(path, "must be an object with %s, not %s", what, describe(v))
	}
	return form{r, path, fields}
}

func (f form) any(name string) any {
	v := f.fields[name]
	delete(f.fields, name)
	return v
}

func take[T any](f form, name string) T {
	v := f.any(name)
	typed, ok := v.(T)
	if !ok && v != nil {
		f.add(below(f.path, name), "must be %s, not %s", typeWords[typeOf(typed)], describe(v))
	}
	return typed
}

// text accepts a number too, as YAML makes one of title: 2030.
func (f form) text(name string) string {
	if typeOf(f.fields[name]) == typeNumber {
		return Text(f.any(name))
	}
	return take[string](f, name)
}

// trimmed drops the line end that a YAML block leaves after a reference.
func (f form) trimmed(name string) any {
	v := f.any(name)
	if text, ok := v.(string); ok {
		return strings.TrimSpace(text)
	}
	return v
}

func (f form) whole(name string) *int {
	v := f.any(name)
	if v == nil {
		return nil
	}
	n, err := asWhole(v)
	if err != nil {
		f.add(below(f.path, name), "must be a whole number, not %s", describe(v))
		return nil
	}
	return &n
}

// close reports the fields that nothing took.
func (f form) close(known func() []string, hints map[string]string) {
	if len(f.fields) == 0 {
		return
	}
	for _, name := range keysOf(f.fields) {
		hint, ok := hints[name]
		if f.full() {
			return
		} else if !ok {
			hint = choose(name, known())
		}
		f.add(below(f.path, name), "there is no such field; %s", hint)
	}
}

const orderHint = "remove it: a step waits for the steps that it refers to, and writes keep their order"

var stepHints = map[string]string{
	"depends_on": orderHint, "needs": orderHint, "after": orderHint, "when": "use if", "condition": "use if",
	"arguments": "use args", "params": "use args", "parameters": "use args", "with": "use args", "input": "put the tool's arguments in args",
	"name": "use id, title or tool", "description": "use title",
}

// build makes a plan of a decoded value, which it uses up.
func build(v any) (*Plan, Problems) {
	r := &report{}
	f := r.open("", v, "steps")
	if f.fields == nil {
		return nil, Problems{{Message: "a plan " + r.problems[0].Message}}
	}
	p := &Plan{Summary: f.text("summary"), Result: f.any("result"), Schedule: f.text("schedule")}
	if inputs := take[map[string]any](f, nameInputs); len(inputs) > 0 {
		p.Inputs = map[string]Input{}
		for _, name := range keysOf(inputs) {
			if p.Inputs[name] = (Input{}); inputs[name] != nil {
				in := r.open(below(nameInputs, name), inputs[name], "a description, a type or a default")
				p.Inputs[name] = Input{Description: in.text("description"), Type: in.text("type"), Default: in.any("default")}
				in.close(inputFields, nil)
			}
		}
	}
	steps := take[[]any](f, "steps")
	f.close(planFields, nil)
	p.Steps = make([]Step, 0, min(len(steps), 64))
	for i := 0; i < len(steps) && !r.full(); i++ {
		p.Steps = append(p.Steps, r.buildStep(steps[i], i))
	}
	return p, r.problems
}

func (r *report) buildStep(v any, i int) Step {
	fields, _ := v.(map[string]any)
	id, _ := fields["id"].(string)
	r.step = label(id, i)
	f := r.open("", v, "an id and a tool")
	s := Step{
		ID: f.text("id"), Title: f.text("title"), Tool: f.text("tool"), If: f.trimmed("if"), ForEach: f.trimmed("for_each"),
		Confirm: take[bool](f, "confirm"), Repeatable: take[bool](f, "repeatable"),
		Timeout: f.text("timeout"), Retries: f.whole("retries"), OnError: f.text("on_error"),
	}
	if args := take[map[string]any](f, "args"); len(args) > 0 {
		s.Args = args
	}
	if n := f.whole("max_items"); n != nil {
		if s.MaxItems = *n; *n == 0 && s.ForEach != nil {
			r.add("max_items", "must be at least 1; leave it out to use every item")
		}
	}
	if glob, ok := fields["within"].(string); ok {
		fields["within"] = []any{glob}
	}
	for i, v := range take[[]any](f, "within") {
		glob, ok := v.(string)
		if s.Within = append(s.Within, glob); !ok {
			r.add(itemOf("within", i), "must be text, not %s", describe(v))
		}
	}
	f.close(stepFields, stepHints)
	return s
}
