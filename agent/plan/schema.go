package plan

import (
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes a plan file. Each call returns a new one, which the caller may change.
func Schema() *jsonschema.Schema {
	s, err := jsonschema.For[Plan](nil)
	if err != nil {
		panic(err) // the types are fixed
	}
	steps := s.Properties["steps"]
	steps.Type, steps.Types = typeList, nil
	s.Properties[nameInputs].AdditionalProperties.Properties["type"].Enum = asList(inputTypes)

	step := steps.Items.Properties
	step["id"].Pattern = "^[A-Za-z_][A-Za-z0-9_]*$"
	step["if"].Types = []string{typeText, typeBool}
	step["for_each"].Types = []string{typeText, typeList}
	step["max_items"].Minimum = new(1.0)
	step["within"].Type, step["within"].Types = typeList, nil
	step["retries"].Type, step["retries"].Types = typeInteger, nil
	step["retries"].Minimum, step["retries"].Maximum = new(0.0), new(float64(MaxRetries))
	step["on_error"].Enum = asList(onErrors)
	return s
}

var sharedSchema = sync.OnceValue(Schema)

func planFields() []string { return sharedSchema().PropertyOrder }
func stepFields() []string { return sharedSchema().Properties["steps"].Items.PropertyOrder }
func inputFields() []string {
	return sharedSchema().Properties[nameInputs].AdditionalProperties.PropertyOrder
}
