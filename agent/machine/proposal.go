package machine

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

// Author says where a plan came from.
type Author string

// The authors of plans.
const (
	Supplied Author = "supplied"
	Planner  Author = "planner"
	Edited   Author = "edited"
	Reopened Author = "reopened" // the same steps again, after a tool changed
)

// AgentTool is the tool whose step is a model's loop rather than one call.
const AgentTool = "agent"

// Proposal is a valid plan with what approving it would allow. A revision holds only its new steps.
type Proposal struct {
	Plan   *plan.Plan
	Hash   string
	Terms  []Terms // one for each step
	Author Author
	// Previous is the task that `previous` refers to.
	Previous string
	Revision int
	// Private labels what its author had seen, and may have written into it.
	Private []string
	// By is the person who approved this text, or "" if nobody had to.
	By string
}

// Terms are what the gate found out about a step before it runs, and later holds its calls to.
type Terms struct {
	Effect   tools.Effect `json:"effect"`
	ToolHash string       `json:"tool_hash"`
	After    []string     `json:"after,omitempty" doc:"The steps that it refers to"`
	Targets  []string     `json:"targets,omitempty" doc:"The targets that no reference can alter"`
	Computed bool         `json:"computed,omitempty" doc:"Some target is known only when it runs"`
	Sends    []string     `json:"sends,omitempty" doc:"The hosts that see its arguments; * is any"`
	Private  []string     `json:"private,omitempty" doc:"The private data that may go to them"`
	Reach    []string     `json:"reach,omitempty" doc:"The globs of within that bound where it sends"`
	Roams    bool         `json:"roams,omitempty" doc:"It may read from any host, unasked, while no private data goes along"`
	// Harmless marks a look or a think step.
	Harmless     bool   `json:"harmless,omitempty"`
	Repeats      bool   `json:"repeats,omitempty" doc:"It repeats a once call that this task has made"`
	Irreversible string `json:"irreversible,omitempty" doc:"Why undo cannot reverse it"`
	Denied       string `json:"denied,omitempty" doc:"The rule that will deny it"`
	Asks         string `json:"asks,omitempty" doc:"Why it will stop and ask"`
	// MaxCalls and Timeout bound an agent step.
	MaxCalls int           `json:"max_calls,omitempty"`
	Timeout  time.Duration `json:"timeout_ns,omitempty"`
}

// AnyHost stands in Terms.Sends for a host that is computed.
const AnyHost = "*"

// Writes reports whether approving the plan allows a change. Saving a routine is one.
func (p *Proposal) Writes() bool {
	return p.Plan.Schedule != "" || slices.ContainsFunc(p.Terms, func(t Terms) bool { return t.Effect.Writes() })
}

// covered reports whether a proposal may run without a person seeing it.
func (s *State) covered(p *Proposal) bool {
	if p.Author == Edited || p.Author == Reopened || s.ChangeAsked {
		return false
	}
	if s.Approved != nil && s.onlyAppendsLooks(p) {
		return true
	}
	switch approve := s.Request.Approve; {
	case approve == ApproveNone, approve == ApproveReads && p.Writes():
		return false
	case p.Author == Supplied:
		return true
	case slices.ContainsFunc(p.Terms, func(t Terms) bool { return len(t.Private) > 0 }):
		return false
	}
	return s.Approved == nil || s.staysWithin(p)
}

func (s *State) onlyAppendsLooks(p *Proposal) bool {
	return p.Plan.Schedule == "" && len(s.Unfinished()) == 0 &&
		!slices.ContainsFunc(p.Terms, func(t Terms) bool { return !t.Harmless })
}

// staysWithin reports whether a revision adds or changes no write and, once outside text was read, no host.
func (s *State) staysWithin(p *Proposal) bool {
	replaced := s.Unfinished()
	for i, terms := range p.Terms {
		// The same words can name another target, once a link or the browser's page has changed.
		if slices.ContainsFunc(replaced, func(old *Step) bool {
			return SameStep(old.Step, &p.Plan.Steps[i]) && slices.Equal(old.Targets, terms.Targets)
		}) {
			continue
		}
		if terms.Effect.Writes() {
			return false
		}
		for _, host := range terms.Sends {
			known := slices.ContainsFunc(s.Steps, func(old *Step) bool { return slices.Contains(old.Sends, host) })
			if s.Outside && (host == AnyHost || !known) {
				return false
			}
		}
	}
	return p.Plan.Schedule == ""
}

// SameStep reports whether two steps differ at most in their titles.
func SameStep(a, b *plan.Step) bool {
	x, y := *a, *b
	x.Title, y.Title = "", ""
	// As JSON, because that is how the journal keeps one of them: `args: {}` comes back as no args.
	first, _ := json.Marshal(x) // a plan came from JSON
	second, _ := json.Marshal(y)
	return bytes.Equal(first, second)
}

func (m *move) propose(p *Proposal) {
	m.emit(Event{
		Type: PlanProposed, Plan: p.Plan, PlanHash: p.Hash, Terms: p.Terms, Author: p.Author, Previous: p.Previous,
		Private: p.Private, Revision: new(m.Proposals),
	})
}

// seekApproval approves the pending plan or puts it to the user.
func (m *move) seekApproval() {
	if p := m.Pending; m.covered(p) {
		m.emit(Event{Type: PlanApproved, PlanHash: p.Hash, Reason: "approved in advance, or needs no approval"})
	} else {
		m.open(Event{Kind: KindPlan, PlanHash: p.Hash, Reason: m.Outdated})
	}
}
