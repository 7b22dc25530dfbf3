package planner

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
	"errand/agent/journal"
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

// agentBriefings returns the whole briefing and, if MCP tools have long descriptions, one for when those do not fit.
func agentBriefings(registry *tools.Registry, box []string, structured bool) []briefing {
	whole, brief, cut := briefing{system: agentPrompt}, briefing{system: agentPrompt}, false
	for _, name := range box {
		if tool := registry.Get(name); tool != nil {
			f := function(tool)
			whole.functions = append(whole.functions, f)
			if tool.External() {
				f.Parameters = f.Parameters.CloneSchemas()
				cut = clipFields(f.Parameters) || len(f.Description) > maxToolText || cut
				f.Description = journal.Clip(f.Description, maxToolText)
			}
			brief.functions = append(brief.functions, f)
		}
	}
	all := []briefing{whole}
	if cut {
		all = append(all, brief)
	}
	for i := range all {
		if all[i].functions = append(all[i].functions, taskCompleted()); structured {
			all[i] = all[i].signed()
		}
	}
	return all
}

// clipFields shortens the descriptions in a flat schema, and reports whether any was too long.
func clipFields(s *jsonschema.Schema) (cut bool) {
	if s == nil {
		return false
	}
	cut, s.Description = len(s.Description) > maxFieldText, journal.Clip(s.Description, maxFieldText)
	for _, part := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, []*jsonschema.Schema{s.Items}) {
		cut = clipFields(part) || cut
	}
	return cut
}

// plannerBriefings returns one briefing for each level of detail.
func plannerBriefings(offers []gate.Offer, reviewing, structured bool) (all []briefing) {
	external := slices.ContainsFunc(offers, func(o gate.Offer) bool { return o.External() })
	propose, accept := proposePlan(), acceptResult()
	accept.Withheld = !reviewing
	var shown []model.Message
	if structured {
		propose.Strict, shown = strictPlan(offers), examples(offers)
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
			b.system, b.examples = b.system+examplesNote, shown
			b = b.signed()
		}
		all = append(all, b)
	}
	return all
}
