package planner

import (
	_ "embed"
	"slices"
	"strings"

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

// signed gives structured mode the functions as signatures, which a small model reads better, and sooner, than schemas.
func (b briefing) signed() briefing {
	var signer signer
	for i, f := range b.functions {
		b.functions[i].Signature = signer.arguments(f.Name, f.Parameters)
	}
	return b
}

func agentBriefing(registry *tools.Registry, box []string, structured bool) briefing {
	b := briefing{system: agentPrompt}
	for _, name := range box {
		if tool := registry.Get(name); tool != nil {
			b.functions = append(b.functions, function(tool))
		}
	}
	if b.functions = append(b.functions, taskCompleted()); structured {
		return b.signed()
	}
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
		b := briefing{system: strings.Replace(plannerPrompt, "TOOLS", catalogue(offers, d), 1)}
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
			b = b.signed()
		}
		all = append(all, b)
	}
	return all
}
