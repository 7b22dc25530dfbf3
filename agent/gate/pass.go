package gate

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"errand/agent/machine"
	"errand/permissions"
	"errand/tools"
)

const maxVerdicts = 50

// Pass is a checked call, ready to run. While it runs, the pass answers for what it meets on its way.
type Pass struct {
	Tool       *tools.Tool
	Bound      tools.Bound
	Env        *tools.Env
	Assessment tools.Assessment
	Key        string
	Timeout    time.Duration

	gate    *Gate
	who     permissions.Who
	bounds  bounds
	labels  []string
	allowed func(machine.Stop) bool

	mu       sync.Mutex
	verdicts []machine.Verdict
	private  []string
}

// StopError says that a running call needs a person's permission to go on.
type StopError struct{ Stops []machine.Stop }

func (e *StopError) Error() string { return e.Stops[0].Message }

// ask puts one need to the rules. The error is a denial.
func (p *Pass) ask(need tools.Need) (machine.Verdict, []machine.Stop, error) {
	v, asked := p.gate.judge(p.who, p.Env.Workspace, p.Tool.Name, &p.Assessment, need)
	verdict := machine.Verdict{Need: need, Effect: string(v.Effect), Rule: v.Rule}
	switch v.Effect {
	case permissions.Allow:
		return verdict, nil, nil
	case permissions.Ask:
		return verdict, []machine.Stop{{Kind: machine.StopRule, Need: asked, Message: v.Reason}}, nil
	}
	return verdict, nil, fmt.Errorf("%s on %s is denied: %s", need.Action, need.Resource, v.Reason)
}

// Visit implements tools.Host. A host that a call is led to counts as a computed target.
func (p *Pass) Visit(need tools.Need) error {
	verdict, stops, err := p.ask(need)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.verdicts) < maxVerdicts && !slices.Contains(p.verdicts, verdict) {
		p.verdicts = append(p.verdicts, verdict)
	}
	if err != nil {
		return err
	}
	if !slices.Contains(p.Assessment.Sends, need.Resource) {
		hop := tools.Assessment{Effect: p.Assessment.Effect, Targets: []string{need.Resource}, Sends: []string{need.Resource}, Carries: p.Assessment.Carries}
		stops = append(stops, p.bounds.hold(p.Tool.Name, &hop, p.labels)...)
	}
	if stops = slices.DeleteFunc(stops, p.allowed); len(stops) > 0 {
		return &StopError{stops}
	}
	if p.gate.PrivateHost != nil && p.gate.PrivateHost(need.Resource) {
		p.private = with(p.private, tools.From(need.Resource))
	}
	return nil
}

// Allowed implements tools.Host.
func (p *Pass) Allowed(need tools.Need) bool {
	_, stops, err := p.ask(need)
	return err == nil && (len(stops) == 0 || p.allowed(stops[0]))
}

// Restricted implements tools.Host.
func (p *Pass) Restricted(action string) bool {
	return p.gate.Policy.Restricted(p.who, p.Env.Workspace, action)
}

// Met returns the verdicts on what the call visited, and the labels that this added to its output.
func (p *Pass) Met() ([]machine.Verdict, []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.verdicts, p.private
}
