// Package calculator is the calculator tool.
package calculator

import (
	"context"
	_ "embed"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/number"
)

//go:embed calculator.md
var description string

type input struct {
	Expression string `json:"expression"`
}

type output struct {
	Value number.Number `json:"value"`
}

// Tool works out an arithmetic expression.
var Tool = tools.Define(tools.Spec[input, output]{
	Info: tools.Info{Name: "calculator", Version: 1, Description: description, Effect: tools.Pure, Look: true},
	Output: &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{"value": {Type: "number"}}, Required: []string{"value"},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	},
	Run: func(ctx context.Context, _ *tools.Call, in input) (output, error) {
		value, err := calculate(ctx, in.Expression)
		return output{value}, err
	},
})
