//go:build unix

package cli

import (
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
)

func TestCancellingWithNoServerResumesNothing(t *testing.T) {
	onOneMachine(t)
	t.Parallel()
	s := harness.Start(t)
	plan := s.Plan(`steps: [{id: slow, tool: shell, repeatable: true, args: {command: "echo begun; sleep 60"}}]`)
	tasks := []*harness.Task{s.Submit(object{"plan": plan, "approve": true}), s.Submit(object{"plan": plan, "approve": true})}
	for _, task := range tasks {
		task.Follow().Until("step.output")
	}
	s.Kill()

	for _, task := range tasks {
		run(s, 0, "cancel", task.ID).lists("cancelled")
	}
	s.Launch()
	for _, task := range tasks {
		stream := task.Wait().Is(machine.Cancelled).Follow()
		stream.All()
		if events := strings.Join(stream.Types(), ", "); strings.Count(events, "step.started") != 1 {
			t.Errorf("the task went on before it was cancelled: %s", events)
		}
	}
}
