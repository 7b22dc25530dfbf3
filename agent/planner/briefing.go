package planner

import (
	_ "embed"
	"slices"

	"errand/agent/gate"
	"errand/agent/model"
	"errand/tools"
)

var (
	//go:embed planner.md
	plannerPrompt string
	//go:embed agent.md
	agentPrompt string
)

// briefing is the part of a prompt that is the same from task to task, which a provider can cache.
type briefing struct {
	system    string
	examples  []model.Message
	functions []model.Function
}

func (b briefing) request(messages []model.Message) model.Request {
	return model.Request{Messages: slices.Concat([]model.Message{{Role: model.System, Text: b.system}}, b.examples, messages), Functions: b.functions}
}

func agentBriefing(registry *tools.Registry, box []string) briefing {
	b := briefing{system: agentPrompt}
	for _, name := range box {
		if tool := registry.Get(name); tool != nil {
			b.functions = append(b.functions, function(tool))
		}
	}
	b.functions = append(b.functions, taskCompleted())
	return b
}

// plannerBriefings returns one briefing for each level of detail.
func plannerBriefings(offers []gate.Offer, reviewing, structured bool) (all []briefing) {
	external := slices.ContainsFunc(offers, func(o gate.Offer) bool { return o.External() })
	propose, accept := proposePlan(), acceptResult()
	accept.Withheld = !reviewing
	if structured {
		propose.Strict = strictPlan(offers)
	}
	for d := described; d <= bare; d++ {
		b := briefing{system: plannerPrompt + catalogue(offers, d)}
		for _, offer := range offers {
			// What the catalogue leaves out can be looked up. With the least room, looks are left to a plan's steps.
			search := offer.Name == searchTool
			if offer.Look && offer.Why == "" && (search && (external || d > described) || !search && d < bare) {
				b.functions = append(b.functions, function(offer.Tool))
			}
		}
		if b.functions = append(b.functions, askUser(), propose); reviewing || structured {
			b.functions = append(b.functions, accept)
		}
		if structured {
			b.system, b.examples = b.system+examplesNote, examples()
		}
		all = append(all, b)
	}
	return all
}
