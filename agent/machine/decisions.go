package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

// The kinds of decision.
const (
	KindPlan       = "plan"
	KindPermission = "permission"
	KindFailure    = "failure"
	KindUnknown    = "unknown"
	KindQuestion   = "question"
)

// Withdrawn is the choice recorded for a decision that closed unanswered.
const Withdrawn = "withdrawn"

// Decision is something that waits for a person.
type Decision struct {
	ID   string `json:"id"`
	Kind string `json:"kind" enum:"plan,permission,failure,unknown,question"`
	Ref
	Choices  []string  `json:"choices"`
	Opened   time.Time `json:"opened"`
	Reason   string    `json:"reason,omitempty"`
	Question string    `json:"question,omitempty"`
	Stops    []Stop    `json:"stops,omitempty"`
}

// Answer records an approval, or a person's choice.
type Answer struct {
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Step     string    `json:"step,omitempty"`
	Choice   string    `json:"choice"`
	By       string    `json:"by" doc:"Empty for a plan that was approved in advance"`
	PlanHash string    `json:"plan_hash,omitempty"`
}

// Why a call stops for permission.
const (
	StopRule    = "rule"    // a rule says ask
	StopTarget  = "target"  // a computed target lies outside what was approved
	StopPrivate = "private" // private data would go where the plan did not say
	StopConfirm = "confirm" // the step asks to be confirmed
	StopRepeat  = "repeat"  // the task has made this once call before
	StopUndo    = "undo"    // the plan promised undo, which is no longer possible
)

// Stop is one reason why a call needs a person's permission.
type Stop struct {
	Kind string `json:"kind" enum:"rule,target,private,confirm,repeat,undo"`
	tools.Need
	Message string `json:"message"`
}

// TaskOf returns the id of the task that a decision's id belongs to.
func TaskOf(decision string) string {
	task, _, _ := strings.Cut(decision, "-")
	return task
}

// Decision returns the open decision with this id, or nil.
func (s *State) Decision(id string) *Decision {
	if i := slices.IndexFunc(s.Decisions, func(d *Decision) bool { return d.ID == id }); i >= 0 {
		return s.Decisions[i]
	}
	return nil
}

func (s *State) choices(d *Decision) []string {
	switch d.Kind {
	case KindPlan:
		return []string{"approve", "reject", "edit", "revise"}
	case KindUnknown:
		return []string{"done", "retry", "fail"}
	case KindQuestion:
		return []string{"answer"}
	case KindFailure:
		if s.Request.Routine != "" {
			return []string{"retry", "skip", "fail"}
		}
		return []string{"retry", "skip", "replan", "fail"}
	}
	choices := []string{"allow"}
	if d.Step != "" {
		choices = append(choices, "allow_step")
	}
	if !slices.ContainsFunc(d.Stops, func(stop Stop) bool { return stop.Kind != StopRule }) {
		choices = append(choices, "always")
	}
	return append(choices, "deny")
}

func (m *move) open(e Event) {
	e.Type, e.Decision = DecisionOpened, fmt.Sprintf("%s-%d", m.ID, m.Seq+1)
	m.emit(e)
}

func (m *move) withdraw(d *Decision, by string) {
	m.emit(Event{Type: DecisionClosed, Decision: d.ID, Kind: d.Kind, Ref: d.Ref, Choice: Withdrawn, By: by})
}

func (m *move) withdrawDecisions(by string) {
	for _, d := range slices.Clone(m.Decisions) {
		// A tool that is waiting for its answer would otherwise never return.
		if c := m.claimedBy(d); c != nil {
			m.out.Effects = append(m.out.Effects, Effect{Ref: c.Ref, Claim: c.Claim, Interrupt: true})
		}
		m.withdraw(d, by)
	}
}

// claimedBy returns the running call that asked a question, or nil.
func (s *State) claimedBy(d *Decision) *Call {
	if c := s.Call(d.Ref); c != nil && c.Status == Running {
		return c
	}
	return nil
}

// Answerable returns the open decision if the choice is one that it offers.
func (s *State) Answerable(id, choice string) (*Decision, error) {
	d := s.Decision(id)
	if d == nil {
		return nil, Refuse(ErrTooLate, "decision %s is closed: the first answer counts", id)
	}
	if !slices.Contains(d.Choices, choice) {
		return nil, Refuse(ErrInvalid, "%q is not a choice here; use one of: %s", choice, strings.Join(d.Choices, ", "))
	}
	return d, nil
}

func (in Decide) apply(m *move) error {
	d, err := m.Answerable(in.ID, in.Choice)
	switch {
	case err != nil:
		return err
	case in.Choice == "edit" && in.Proposal == nil:
		return Refuse(ErrInvalid, "the choice edit needs a plan")
	case (in.Choice == "revise" || in.Choice == "answer") && strings.TrimSpace(in.Text) == "":
		return Refuse(ErrInvalid, "the choice %s needs text", in.Choice)
	}
	m.emit(Event{Type: DecisionClosed, Decision: d.ID, Kind: d.Kind, Ref: d.Ref, Choice: in.Choice, Text: in.Text, By: in.By})
	switch c := m.Call(d.Ref); in.Choice {
	case "approve", "edit":
		if in.Proposal == nil {
			m.emit(Event{Type: PlanApproved, PlanHash: m.Pending.Hash, By: in.By})
			break
		}
		if in.Outdated != "" {
			m.emit(Event{Type: PlanOutdated, Reason: in.Outdated})
		}
		m.propose(in.Proposal)
		m.seekApproval()
	case "reject":
		m.stop(Event{Status: Cancelled, By: in.By, Reason: "the plan was rejected"})
	case "answer":
		if c.Status == Waiting {
			m.end(c, Event{Status: Succeeded, Output: object("answer", in.Text)})
		}
	case "retry":
		// The call met a stop on its way, and would only meet it again.
		if len(d.Stops) > 0 {
			m.open(Event{Kind: KindPermission, Ref: c.Ref, Tool: c.Tool, Stops: d.Stops})
		}
	case "done":
		m.end(c, Event{Status: Succeeded, Reason: in.By + " said that it happened, so it has no output"})
	case "deny":
		e := Event{Error: fmt.Sprintf("%s denied it: %s", in.By, cmp.Or(in.Text, d.Stops[0].Message))}
		if c.Turn == 0 && m.onError(m.byID[c.Step]) == plan.Ask {
			m.failWith(c, e, plan.Fail) // they have just been asked
		} else {
			m.fail(c, e)
		}
	case plan.Skip, plan.Replan, plan.Fail:
		e := Event{Error: c.Error, MayHaveHappened: c.MayHaveHappened}
		if c.Turn > 0 {
			m.fail(c, e)
			c = m.Call(Ref{Step: c.Step, Item: c.Item})
		}
		m.failWith(c, e, in.Choice)
	}
	return nil
}
