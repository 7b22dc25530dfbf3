package planner

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"errand/agent/gate"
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
	// Steps stay as written, since a grammar holds the model to the order of each step's fields.
	Steps json.RawMessage
}

// examples are turns for a small model to imitate. It copies the last ones most, so those have several steps.
// Each thought names the tools, since the plan follows from it. With a look among them, the model looks at whatever that did.
func examples(offers []gate.Offer) (messages []model.Message) {
	missing := func(step plan.Step) bool {
		return !slices.ContainsFunc(offers, func(o gate.Offer) bool { return o.Name == step.Tool && o.Why == "" })
	}
	for _, e := range allExamples() {
		if !slices.ContainsFunc(e.steps(), missing) {
			messages = append(messages, e.messages()...)
		}
	}
	return messages
}

var allExamples = sync.OnceValue(func() (all []example) {
	if err := json.Unmarshal(examplesJSON, &all); err != nil {
		panic(err) // the file is embedded
	}
	return all
})

func (e example) steps() (steps []plan.Step) {
	_ = json.Unmarshal(e.Steps, &steps) // a greeting has none
	return steps
}

func (e example) messages() []model.Message {
	said := []model.Message{{Role: model.User, Text: exampleSetting + " The user's location: Lyon.\nThe user's connections: box (sftp server).\n\n" + e.User}}
	call := func(thought, name string, args any) {
		written, _ := journal.Marshal(args) // it came from JSON
		said = append(said, model.Message{Role: model.Assistant, Text: thought, Calls: []model.Call{{Name: name, Args: string(written)}}})
	}
	if e.Steps != nil {
		// The summary repeats the request, because such a model copies well, and drifts to another subject as soon as it writes freely.
		call(e.Thought, machine.ProposePlan, struct {
			Summary string          `json:"summary"`
			Steps   json.RawMessage `json:"steps"`
			Result  string          `json:"result,omitempty"`
		}{e.User, e.Steps, e.Result})
		said = append(said, model.Message{Role: model.Tool, Name: machine.ProposePlan, Text: e.report()})
	}
	if e.Answer == "" {
		call("The request is met.", machine.AcceptResult, struct{}{})
		return said
	}
	return append(said, model.Message{Role: model.Assistant, Text: e.Answer, Opaque: model.Thought("I can answer now.")})
}

func (e example) report() string {
	report := "The plan has run."
	for _, step := range e.steps() {
		report += fmt.Sprintf("\n%s (%s): %s", step.ID, step.Tool, machine.Succeeded)
	}
	if e.Result != "" {
		return report + e.Outputs + acceptNote
	}
	return report + e.Outputs + answerNote
}
