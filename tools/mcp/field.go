package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// field is one question of a form.
type field struct {
	*jsonschema.Schema
	name     string
	required bool
}

// ask returns the field's value, or nil if it was skipped.
func (f field) ask(message string, ask func(string) (string, error)) (any, error) {
	complaint := ""
	for range maxTries {
		answer, err := ask(message + "\n\n" + complaint + f.prompt())
		if err != nil {
			return nil, err
		}
		answer = strings.TrimSpace(answer)
		// A choice wins over a command that is spelt the same.
		if word := strings.ToLower(answer); f.choose(answer) == nil {
			switch {
			case word == "decline":
				return nil, errDeclined
			case !f.required && word == "done":
				return nil, errDone
			case !f.required && (word == "skip" || word == ""):
				return nil, nil
			}
		}
		value, err := f.parse(answer)
		if err == nil {
			return value, nil
		}
		complaint = fmt.Sprintf("%q does not fit: %v.\n", answer, err)
	}
	return nil, fmt.Errorf("%d answers did not fit the field %s", maxTries, f.name)
}

func (f field) prompt() string {
	text := cmp.Or(f.Title, f.name)
	if f.Description != "" {
		text += ": " + f.Description
	}
	if hint := f.hint(); hint != "" {
		text += " (" + hint + ")"
	}
	if f.required {
		return text + "\nAnswer \"decline\" to refuse."
	}
	if f.Default != nil {
		text += "\nThe default is " + string(f.Default) + "."
	}
	return text + "\nAnswer \"skip\" to leave this out, \"done\" to leave out the rest too, or \"decline\" to refuse."
}

func (f field) hint() string {
	var titles []string
	for _, choice := range f.choices() {
		titles = append(titles, choice.title)
	}
	if f.Type == "array" {
		return "separated by commas, any of: " + strings.Join(titles, ", ")
	}
	if titles != nil {
		return "one of: " + strings.Join(titles, ", ")
	}
	return cmp.Or(map[string]string{"boolean": "yes or no", "integer": "a whole number", "number": "a number"}[f.Type], f.Format)
}

type choice struct {
	title string
	value any
}

func (f field) choices() (list []choice) {
	s := cmp.Or(f.Items, f.Schema)
	names, _ := s.Extra["enumNames"].([]any)
	for i, value := range s.Enum {
		list = append(list, choice{fmt.Sprint(value), value})
		if i < len(names) {
			list[i].title = fmt.Sprint(names[i])
		}
	}
	for _, option := range slices.Concat(s.OneOf, s.AnyOf) {
		if option != nil && option.Const != nil {
			list = append(list, choice{cmp.Or(option.Title, fmt.Sprint(*option.Const)), *option.Const})
		}
	}
	return list
}

// choose returns the choice that an answer names by title or value, or nil. An exact match comes first.
func (f field) choose(answer string) any {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, c := range f.choices() {
			if same(answer, c.title) || same(answer, fmt.Sprint(c.value)) {
				return c.value
			}
		}
	}
	return nil
}

func (f field) parse(answer string) (value any, err error) {
	switch {
	case f.Type == "array":
		list := []any{}
		for part := range strings.SplitSeq(answer, ",") {
			if list = append(list, f.choose(strings.TrimSpace(part))); list[len(list)-1] == nil {
				return nil, fmt.Errorf("%q is not a choice", strings.TrimSpace(part))
			}
		}
		value = list
	case f.choices() != nil:
		value = f.choose(answer)
	case f.Type == "boolean":
		value = map[string]any{"yes": true, "y": true, "true": true, "no": false, "n": false, "false": false}[strings.ToLower(answer)]
	case f.Type == "string":
		value = answer
	default:
		_ = json.Unmarshal([]byte(answer), &value) // what is no number stays nil
	}
	if value == nil {
		return nil, errors.New("give " + f.hint())
	}
	resolved, err := f.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return value, nil
}
