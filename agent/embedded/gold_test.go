package embedded_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/agent/plan/nestful"
	"errand/internal/testenv"
)

// TestGoldPlans runs NESTFUL's plans. What each call should get is worked out from NESTFUL's own notation, and
// a stand-in's every output field depends on all its arguments, so a wrong value cannot pass for the right one.
func TestGoldPlans(t *testing.T) {
	set := must(nestful.Load(testenv.Data(t, "plans")))
	if len(set.Items) != 100 {
		t.Fatalf("got %d plans", len(set.Items))
	}
	agents := map[string]*agent.Agent{}
	for subset, standIns := range set.Tools {
		agents[subset] = start(t, standIns...)
	}
	for _, item := range set.Items {
		t.Run(item.ID, func(t *testing.T) {
			task := run(t, agents[item.Subset], must(plan.Decode(must(json.Marshal(item.Plan())))))
			if task.Status() != machine.Succeeded {
				t.Fatalf("the task is %s: %+v", task.Status(), task.Result)
			}
			outputs, last := map[string]any{}, len(item.Calls)-1
			check := func(what string, got []byte, want any) {
				if diff := cmp.Diff(want, must(plan.DecodeValue(got))); diff != "" {
					t.Errorf("%s, -want +got:\n%s", what, diff)
				}
			}
			for _, call := range item.Calls[:last] {
				tool, args, made := set.Tool(item.Subset, nestful.ToolName(call.Name)), call.Expect(outputs), task.Step(call.Label).Calls[0]
				plan.Conform(args, tool.Input)
				output := must(must(tool.Bind(must(json.Marshal(args)))).Run(t.Context(), nil))
				outputs[call.Label] = must(plan.DecodeValue(must(json.Marshal(output))))
				check("the arguments of "+call.Label, must(task.Whole(t.Context(), made.Args)), args)
				check("the output of "+call.Label, must(task.Whole(t.Context(), made.Output)), outputs[call.Label])
			}
			check("the answer", []byte(task.Result.Answer), item.Calls[last].Expect(outputs))
		})
	}
}
