// Package plan is the plan language: it reads plans, checks them and resolves their references.
// It is pure: time and the outputs of steps are handed to it.
package plan

import (
	"bytes"
	"encoding/json"
)

// Plan is a program of tool calls. It passes through encoding/json unchanged.
type Plan struct {
	Summary  string           `json:"summary,omitempty" jsonschema:"what the plan does, in one line"`
	Inputs   map[string]Input `json:"inputs,omitempty" jsonschema:"values to supply for each run"`
	Steps    []Step           `json:"steps"`
	Result   any              `json:"result,omitempty" jsonschema:"the answer, such as ${{ id.text }}"`
	Schedule string           `json:"schedule,omitempty" jsonschema:"five-field cron, to run the plan regularly"`
}

// Input declares a value that is supplied for each run. Without a default it is required.
type Input struct {
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	Default     any    `json:"default,omitempty"`
}

// Step is one call of a tool, or one for each item of a list.
type Step struct {
	ID         string         `json:"id" jsonschema:"a name for later steps to refer to"`
	Title      string         `json:"title,omitempty" jsonschema:"a few words for the user"`
	Tool       string         `json:"tool"`
	Args       map[string]any `json:"args,omitempty" jsonschema:"the tool's arguments; ${{ id.field }} is an earlier step's output"`
	If         any            `json:"if,omitempty" jsonschema:"${{ condition }}; false skips the step"`
	ForEach    any            `json:"for_each,omitempty" jsonschema:"a list or ${{ list }}; one call for each ${{ item }}"`
	MaxItems   int            `json:"max_items,omitempty" jsonschema:"use only the first items"`
	Within     []string       `json:"within,omitempty" jsonschema:"globs that a computed host or path must match"`
	Confirm    bool           `json:"confirm,omitempty" jsonschema:"ask the user before the call"`
	Repeatable bool           `json:"repeatable,omitempty" jsonschema:"the call is safe to repeat"`
	Timeout    string         `json:"timeout,omitempty" jsonschema:"for each call, such as 30s"`
	Retries    *int           `json:"retries,omitempty" jsonschema:"further attempts after a passing failure"`
	OnError    string         `json:"on_error,omitempty"`
}

// The values of on_error.
const (
	Replan = "replan"
	Ask    = "ask"
	Skip   = "skip"
	Fail   = "fail"
)

// UnmarshalJSON reads a stored plan and keeps every digit of its numbers. Decode reads a new one.
func (p *Plan) UnmarshalJSON(data []byte) error {
	type plain Plan
	return unmarshalExactly(data, (*plain)(p))
}

// UnmarshalJSON reads a stored step and keeps every digit of its numbers.
func (s *Step) UnmarshalJSON(data []byte) error {
	type plain Step
	return unmarshalExactly(data, (*plain)(s))
}

func unmarshalExactly(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d.Decode(into)
}
