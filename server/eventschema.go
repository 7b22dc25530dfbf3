package server

import (
	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/machine"
)

// eventTypes lists every type that a stream can carry.
func eventTypes() []any {
	types := []any{
		machine.TaskCreated, machine.TaskChanged, machine.TaskStarted, machine.TaskWaiting, machine.TaskResumed, machine.TaskRestarted,
		machine.TaskStopping, machine.TaskClaimed, machine.TaskRenewed, machine.TaskReleased, machine.TaskFinished, agent.TaskDeleted,
		machine.PlanProposed, machine.PlanApproved, machine.PlanOutdated, machine.ReviewStarted, machine.DecisionOpened, machine.DecisionClosed,
		machine.ThoughtDelta, machine.AnswerDelta, machine.StepExpanded, machine.StepOutput, "item" + machine.Finished,
	}
	for _, subject := range []string{"step", "model", "look", "call"} {
		types = append(types, subject+machine.Started, subject+machine.Retrying, subject+machine.Finished)
	}
	return types
}

// describeEvents adds to the schema Event what its Go type cannot say: the types, and that a preview need not have its field's shape.
func (s *Server) describeEvents() {
	schemas := s.api.OpenAPI().Components.Schemas.Map()
	whole := schemas["Event"]
	whole.Properties["type"].Enum = eventTypes()
	cut := &huma.Schema{
		Type: huma.TypeObject, Required: []string{"seq", "task", "type", "time", "cut"}, Properties: map[string]*huma.Schema{},
		Description: "An event that was too large. The fields that cut names are previews, and the rest are as in WholeEvent.",
	}
	for _, name := range cut.Required {
		cut.Properties[name] = whole.Properties[name]
	}
	schemas["WholeEvent"], schemas["CutEvent"] = whole, cut
	schemas["Event"] = &huma.Schema{AnyOf: []*huma.Schema{{Ref: "#/components/schemas/WholeEvent"}, {Ref: "#/components/schemas/CutEvent"}}}
}
