package planner

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions"
	"errand/tools"
)

const (
	searchTool  = "tool_search"
	maxFound    = 5
	maxBoxCalls = 1000
)

var (
	//go:embed agent_tool.md
	agentDoc string
	//go:embed tool_search.md
	searchDoc string
)

// Tools returns the tools that need a model or the registry.
func (p *Planner) Tools() []*tools.Tool {
	return []*tools.Tool{thinkTool(), agentTool(), p.searchTool()}
}

type agentIn struct {
	Goal     string   `json:"goal"`
	Tools    []string `json:"tools"`
	MaxCalls int      `json:"max_calls,omitempty"`
}

type agentOut struct {
	Summary string `json:"summary"`
}

// agentTool only defines the step. The state machine runs its loop, so that each call in it is journalled and gated.
func agentTool() *tools.Tool {
	return tools.Define(tools.Spec[agentIn, agentOut]{
		Info: tools.Info{Name: machine.AgentTool, Version: 1, Description: agentDoc, Effect: tools.Once, Slow: true, Data: []string{"goal"}},
		Refine: func(s *jsonschema.Schema) {
			s.Properties["tools"].MinItems = new(1)
			s.Properties["max_calls"].Minimum, s.Properties["max_calls"].Maximum = new(1.0), new(float64(maxBoxCalls))
		},
		Assess: func(context.Context, *tools.Env, agentIn) (tools.Assessment, error) {
			return tools.Assessment{Effect: tools.Read}, nil // starting the loop changes nothing
		},
		Run: func(context.Context, *tools.Call, agentIn) (agentOut, error) {
			return agentOut{}, errors.New("agent can only be a step of a plan")
		},
	})
}

func boxGoal(ctx context.Context, t *journal.Task, ref machine.Ref) (string, error) {
	args, err := t.Whole(ctx, t.Call(machine.Ref{Step: ref.Step, Item: ref.Item}).Args)
	if err != nil {
		return "", err
	}
	var in agentIn
	err = json.Unmarshal(args, &in)
	return in.Goal, err
}

type searchIn struct {
	Query string `json:"query" jsonschema:"tool names or keywords"`
}

type found struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       any    `json:"input_schema"`
	Output      any    `json:"output_schema"`
}

type searchOut struct {
	Tools []found `json:"tools"`
}

func (p *Planner) searchTool() *tools.Tool {
	return tools.Define(tools.Spec[searchIn, searchOut]{
		Info: tools.Info{Name: searchTool, Version: 1, Description: searchDoc, Effect: tools.Pure, Look: true},
		Run: func(ctx context.Context, call *tools.Call, in searchIn) (searchOut, error) {
			words := strings.Fields(strings.ToLower(strings.ReplaceAll(in.Query, ",", " ")))
			offers, scores := p.Gate.Offers(ctx, permissions.Who{User: call.User}, call.Env), map[string]int{}
			for _, offer := range offers {
				name, text := strings.ToLower(offer.Name), strings.ToLower(offer.Description)
				for _, word := range words {
					scores[offer.Name] += min(strings.Count(text, word), 1) + 3*min(strings.Count(name, word), 1)
					if word == name {
						scores[offer.Name] += 100
					}
				}
			}
			offers = slices.DeleteFunc(offers, func(o gate.Offer) bool { return scores[o.Name] == 0 || o.Why != "" })
			slices.SortStableFunc(offers, func(a, b gate.Offer) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
			out := searchOut{Tools: []found{}}
			for _, offer := range offers[:min(len(offers), maxFound)] {
				out.Tools = append(out.Tools, found{offer.Name, offer.Description, offer.Input, offer.Output})
			}
			return out, nil
		},
	})
}
