package planner

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"errand/agent/machine"
	"errand/agent/model"
)

//go:embed examples.json
var examplesJSON []byte

const (
	exampleSetting = "Now: an example."
	examplesNote   = "\nRequests marked \"" + exampleSetting + "\" never happened. They only show how to reply."
)

// examples are turns for a small model to imitate. Each thought and summary repeats the request,
// because such a model copies well, and drifts to another subject as soon as it writes freely.
var examples = sync.OnceValue(func() (messages []model.Message) {
	var turns []struct {
		User, Outputs, Answer string
		// Steps stay as written, since a grammar holds the model to the order of each tool's arguments.
		Steps []struct {
			ID    string          `json:"id"`
			Title string          `json:"title"`
			Tool  string          `json:"tool"`
			Args  json.RawMessage `json:"args"`
		}
	}
	if err := json.Unmarshal(examplesJSON, &turns); err != nil {
		panic(err) // the file is embedded
	}
	for _, t := range turns {
		messages = append(messages, model.Message{Role: model.User, Text: exampleSetting + "\n\n" + t.User})
		thought := "The user asks: " + t.User
		if t.Steps != nil {
			args, _ := json.Marshal(struct {
				Summary string `json:"summary"`
				Steps   any    `json:"steps"`
			}{t.User, t.Steps}) // it came from JSON
			report := "The plan has run."
			for _, step := range t.Steps {
				report += fmt.Sprintf("\n%s (%s): %s", step.ID, step.Tool, machine.Succeeded)
			}
			messages = append(messages,
				model.Message{Role: model.Assistant, Text: thought, Calls: []model.Call{{Name: machine.ProposePlan, Args: string(args)}}},
				model.Message{Role: model.Tool, Name: machine.ProposePlan, Text: report + t.Outputs + answerNote})
			thought = "The plan has run."
		}
		messages = append(messages, model.Message{Role: model.Assistant, Text: t.Answer, Opaque: model.Thought(thought)})
	}
	return messages
})
