package planner

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/tools"
)

const maxBoxCalls = 1000

//go:embed agent_tool.md
var agentDoc string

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
