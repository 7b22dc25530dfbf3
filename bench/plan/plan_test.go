// Package plan_test measures the plan language alone: go test -bench . ./bench/plan
package plan_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"errand/agent/plan"
	"errand/tools"
	"errand/tools/calculator"
)

func chain(steps int) []byte {
	p := plan.Plan{Result: fmt.Sprintf("${{ s%d.value }}", steps)}
	for i, expression := 1, "41 + 1"; i <= steps; i++ {
		p.Steps = append(p.Steps, plan.Step{ID: fmt.Sprint("s", i), Tool: "calculator", Args: map[string]any{"expression": expression}})
		expression = fmt.Sprintf("${{ s%d.value }} + 1", i)
	}
	source, _ := json.Marshal(p)
	return source
}

func BenchmarkDecodeAndCheck(b *testing.B) {
	scope := plan.Scope{Tool: func(string) *tools.Tool { return calculator.Tool }}
	for _, steps := range []int{10, 2000, 20000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			source := chain(steps)
			for b.Loop() {
				if p, err := plan.Decode(source); err != nil || plan.Check(p, scope) != nil {
					b.Fatal("the plan is invalid")
				}
			}
		})
	}
}

func BenchmarkRefsAndResolve(b *testing.B) {
	step := plan.Step{Args: map[string]any{"expression": "${{ s1.value }} + 1"}}
	output := map[string]any{"value": json.Number("42")}
	values := plan.Values{Step: func(string) (any, error) { return output, nil }}
	for b.Loop() {
		if _, err := plan.Resolve(step.Args, values); err != nil || len(step.Refs().Steps) != 1 {
			b.Fatal(err)
		}
	}
}

func BenchmarkCalculator(b *testing.B) {
	bound, err := calculator.Tool.Bind(json.RawMessage(`{"expression": "42 + 1"}`))
	for err == nil && b.Loop() {
		_, err = bound.Run(b.Context(), nil)
	}
	if err != nil {
		b.Fatal(err)
	}
}
