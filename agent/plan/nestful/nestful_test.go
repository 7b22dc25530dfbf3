package nestful

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"errand/agent/plan"
	"errand/internal/testenv"
	"errand/tools"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestGoldPlans(t *testing.T) {
	set := must(Load(testenv.Data(t, "plans")))
	if len(set.Items) != 100 {
		t.Fatalf("got %d items", len(set.Items))
	}
	for _, item := range set.Items {
		t.Run(item.ID, func(t *testing.T) {
			source := must(json.Marshal(item.Plan()))
			p := must(plan.Decode(source))
			scope := plan.Scope{Tool: func(name string) *tools.Tool { return set.Tool(item.Subset, name) }}
			if problems := plan.Check(p, scope); problems != nil {
				t.Fatal(problems)
			}
			outputs := map[string]any{}
			values := plan.Values{Step: func(id string) (any, error) { return outputs[id], nil }}
			resolve := func(v any, call Call) map[string]any {
				got := must(plan.Resolve(v, values)).(map[string]any)
				if diff := cmp.Diff(call.Expect(outputs), got); diff != "" || strings.Contains(fmt.Sprint(got), "$var") {
					t.Errorf("%s got %v\n%s", call.Name, got, diff)
				}
				return got
			}
			for i, step := range p.Steps {
				tool, args := scope.Tool(step.Tool), resolve(step.Args, item.Calls[i])
				plan.Conform(args, tool.Input)
				out := must(must(tool.Bind(must(json.Marshal(args)))).Run(t.Context(), nil))
				outputs[step.ID] = must(plan.DecodeValue(must(json.Marshal(out))))
			}
			resolve(p.Result, item.Calls[len(p.Steps)])

			// The stand-ins are strict enough for Check to matter: a misspelt field does not pass.
			p.Result = "${{ var1.misspelt }}"
			if plan.Check(p, scope) == nil {
				t.Error("a misspelt field passed")
			}
		})
	}
}
