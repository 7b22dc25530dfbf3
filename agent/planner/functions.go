package planner

import (
	"maps"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/plan"
	"errand/tools"
)

type question struct {
	Question string `json:"question"`
}

type completion struct {
	Success bool   `json:"success"`
	Summary string `json:"summary" jsonschema:"what was done or found"`
}

func function(tool *tools.Tool) model.Function {
	return model.Function{Name: tool.Name, Description: tool.Description, Parameters: flat(tool, tool.Input)}
}

func control[Args any](name, description string) func() model.Function {
	return sync.OnceValue(func() model.Function {
		schema, _ := jsonschema.For[Args](nil) // plain structs
		return model.Function{Name: name, Description: description, Parameters: schema}
	})
}

var (
	askUser       = control[question](machine.AskUser, "Ask the user one question, and wait for the answer.")
	acceptResult  = control[struct{}](machine.AcceptResult, "Give the plan's result to the user as the answer.")
	taskCompleted = control[completion](machine.TaskCompleted, "End the work.")
)

// proposePlan offers only the fields that a model has use for, and leaves their meaning to the prompt.
// The rest still work if it writes them.
var proposePlan = sync.OnceValue(func() model.Function {
	keep := func(s *jsonschema.Schema, fields ...string) {
		maps.DeleteFunc(s.Properties, func(name string, _ *jsonschema.Schema) bool { return !slices.Contains(fields, name) })
		s.PropertyOrder = fields
		for _, field := range s.Properties {
			field.Description, field.Pattern = "", ""
			if len(field.Types) > 0 || field.Type == "" {
				field.Type, field.Types = "string", nil
			}
		}
	}
	s := plan.Schema()
	keep(s, "summary", "schedule", "steps", "result")
	step := s.Properties["steps"].Items
	keep(step, "id", "title", "tool", "args", "for_each", "max_items", "if", "within", "on_error")
	step.Properties["args"] = &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{}}
	step.Required = []string{"id", "title", "tool", "args"}
	return model.Function{Name: machine.ProposePlan, Description: "Show the user a plan. It runs once they approve it.", Parameters: s}
})
