package planner

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/plan"
)

//go:embed examples.json
var examplesJSON []byte

const (
	exampleSetting = "Now: an example."
	examplesNote   = "\nRequests marked \"" + exampleSetting + "\" never happened. They only show how to reply."
)

// example is a request, and how it went. Without an answer, the plan's result is accepted.
type example struct {
	User, Thought, Result, Outputs, Answer string
	Look                                   *struct {
		Thought, Name string
		Args, Seen    json.RawMessage
	}
	// Steps stay as written, since a grammar holds the model to the order of each step's fields.
	Steps json.RawMessage
}

// examples are turns for a small model to imitate.
var examples = sync.OnceValue(func() (messages []model.Message) {
	var all []example
	if err := json.Unmarshal(examplesJSON, &all); err != nil {
		panic(err) // the file is embedded
	}
	for _, e := range all {
		messages = append(messages, e.messages()...)
	}
	return messages
})

func (e example) messages() []model.Message {
	said := []model.Message{{Role: model.User, Text: exampleSetting + " The user's location: Lyon.\n\n" + e.User}}
	call := func(thought, name string, args any, seen string) {
		written, _ := journal.Marshal(args) // it came from JSON
		said = append(said, model.Message{Role: model.Assistant, Text: thought, Calls: []model.Call{{Name: name, Args: string(written)}}})
		if seen != "" {
			said = append(said, model.Message{Role: model.Tool, Name: name, Text: seen})
		}
	}
	if look := e.Look; look != nil {
		seen, _ := journal.Marshal(look.Seen) // without the file's spaces
		call(look.Thought, look.Name, look.Args, string(seen))
	}
	if e.Steps != nil {
		// The summary repeats the request, because such a model copies well, and drifts to another subject as soon as it writes freely.
		call(e.Thought, machine.ProposePlan, struct {
			Summary string          `json:"summary"`
			Steps   json.RawMessage `json:"steps"`
			Result  string          `json:"result,omitempty"`
		}{e.User, e.Steps, e.Result}, e.report())
	}
	if e.Answer == "" {
		call("The request is met.", machine.AcceptResult, struct{}{}, "")
		return said
	}
	return append(said, model.Message{Role: model.Assistant, Text: e.Answer, Opaque: model.Thought("I can answer now.")})
}

func (e example) report() string {
	var steps []plan.Step
	_ = json.Unmarshal(e.Steps, &steps) // a test runs each plan through the validator
	report := "The plan has run."
	for _, step := range steps {
		report += fmt.Sprintf("\n%s (%s): %s", step.ID, step.Tool, machine.Succeeded)
	}
	if e.Result != "" {
		return report + e.Outputs + acceptNote
	}
	return report + e.Outputs + answerNote
}
