package machine

import (
	"iter"
	"slices"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

// Status is that of a task, a step or a call.
type Status string

// The statuses. Only tasks are queued or planning; only steps and calls are pending or skipped.
const (
	Queued    Status = "queued"
	Planning  Status = "planning"
	Pending   Status = "pending"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool {
	return s == Succeeded || s == Failed || s == Skipped || s == Cancelled
}

// State is the fold of a task's events. Only Apply changes it.
type State struct {
	ID      string
	Seq     int
	Goal    string
	Request Request

	Created, Began, Last time.Time
	// Used is the running time up to Last. Waiting for a person and being down add nothing.
	Used time.Duration
	// Active means that the task holds one of the places for running tasks.
	Active   bool
	Restarts int // since a call last finished
	Usage    Usage
	// Private and Outside sum up all that the task has read.
	Private []string
	Outside bool
	Wrote   bool

	Latest, Pending, Approved *Proposal
	Earlier                   *Proposal // the one before Latest
	Proposals, Revisions      int
	ChangeAsked               bool   // a person asked for the next plan, and so must see it
	Outdated                  string // why the unstarted steps need approval again

	Steps []*Step
	// Every also has the steps that revisions have dropped.
	Every []*Step
	// Failure is the failed step that stops the plan.
	Failure *Step
	// Loop is the planner's. It is nil if no model has planned or reviewed.
	Loop      *Loop
	Turns     int
	Decisions []*Decision
	// Answers say who allowed what.
	Answers []Answer
	// Made holds the latest once call for each fingerprint.
	Made map[string]*Call

	Lease    *Lease
	Expiries int

	// Stopping and Result are the task.stopping and task.finished events.
	Stopping, Result *Event

	byID     map[string]*Step
	turns    []*Turn
	first    int     // steps before this one have ended
	inFlight []*Call // calls whose result is due
	sleeping []*Call // calls that wait to retry
	boxes    []*Call // agent steps that are under way
	// seen is when Next last ran, and asking says that it left a query. They serve Wake, and are no part of the fold.
	seen   time.Time
	asking bool
}

// Step is an approved step and what became of it.
type Step struct {
	*plan.Step
	*Terms
	Proposal *Proposal

	Status          Status
	Error, Reason   string
	MayHaveHappened bool
	// Mode is how its failure is to be handled: replan or fail.
	Mode string
	// Replaced marks a failed step that a revision made up for.
	Replaced bool
	// Allowed has the stops that a person answered with allow_step.
	Allowed        []Stop
	Started, Ended time.Time

	// Calls has one call, or one for each item once Expanded.
	Calls    []*Call
	Expanded bool
	Items    Value
	LeftOut  int
	// ItemsPrivate labels what the list of items was made from.
	ItemsPrivate []string

	after []*Step
	first int // calls before this one have ended
	bytes int // of the items' outputs
}

// Call is a step's call, a model's turn, or a call in a turn.
type Call struct {
	Ref
	Status  Status
	Tool    string
	Effect  tools.Effect
	Args    Value
	Attempt int
	// Claim is the seq of the attempt's start. A result for any other is stale.
	Claim    int
	Seen     int // the seq of its first event
	Failures int // transient ones, since a person last said to retry
	RetryAt  time.Time
	Allowed  []Stop
	Verdicts []Verdict
	Revision int

	Output          Value
	Error           string
	MayHaveHappened bool
	Private         []string
	Links           bool
	Started, Ended  time.Time

	// Loop is set for an agent step. It began when the task had used Since of its time.
	Loop  *Loop
	Since time.Duration
}

// Loop is a model's ReAct loop: the planner's, or an agent step's.
type Loop struct {
	Turns []*Turn
	// Open means that the model has the floor. The planner's round began at Turns[Round].
	Open    bool
	Round   int
	Reports []Report
	// Private labels what the model has seen in this loop.
	Private []string
}

// Turn is one model call and the calls that its reply asked for.
type Turn struct {
	Call
	Reply *Reply
	Note  string // what did not fit in the prompt
	Calls []*Call
}

// Report tells the planner what became of its plan. It follows the first After turns.
type Report struct {
	After int
	Plan  *Proposal
	// Change is what the user asked for. Otherwise the plan ran, and Steps are its steps.
	Change string
	Steps  []*Step
}

// Status is the task's status, which follows from its records alone.
func (s *State) Status() Status {
	switch {
	case s.Result != nil:
		return s.Result.Status
	case len(s.Decisions) > 0:
		return Waiting
	case s.Lease != nil:
		return Running
	case !s.Active:
		return Queued
	case s.Loop != nil && s.Loop.Open:
		return Planning
	}
	return Running
}

// Step returns the approved step with this id, or nil.
func (s *State) Step(id string) *Step { return s.byID[id] }

// Call returns the named call, or nil.
func (s *State) Call(r Ref) *Call {
	if r.Turn == 0 {
		st := s.byID[r.Step]
		i := max(r.Item, 1) - 1
		if st == nil || i >= len(st.Calls) || st.Calls[i].Ref != r {
			return nil
		}
		return st.Calls[i]
	}
	switch t := s.Turn(r); {
	case t == nil || r.Call > len(t.Calls):
		return nil
	case r.Call == 0:
		return &t.Call
	default:
		return t.Calls[r.Call-1]
	}
}

// LoopOf returns the loop that a turn or its call belongs to, or nil.
func (s *State) LoopOf(r Ref) *Loop {
	if r.Step == "" {
		return s.Loop
	}
	if box := s.Call(Ref{Step: r.Step, Item: r.Item}); box != nil {
		return box.Loop
	}
	return nil
}

// Turn returns the turn that r lies in, or nil.
func (s *State) Turn(r Ref) *Turn {
	if l := s.LoopOf(r); l != nil {
		for _, t := range slices.Backward(l.Turns) {
			if t.Turn == r.Turn {
				return t
			}
		}
	}
	return nil
}

// AllTurns yields the turns of every loop, oldest first.
func (s *State) AllTurns() iter.Seq[*Turn] { return slices.Values(s.turns) }

// InFlight lists the calls whose result is due.
func (s *State) InFlight() []*Call { return s.inFlight }

// Unfinished lists the steps that a revision would replace: the failed and the unstarted.
func (s *State) Unfinished() []*Step {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(st *Step) bool {
		return st.Status == Succeeded || st.Status == Skipped || st.Replaced
	})
}

// Stays reports whether the step outlives a revision, so that new steps can refer to it.
func (st *Step) Stays() bool {
	return st.Status == Succeeded || st.Status == Skipped || st.Status == Failed && st.Count(Succeeded) > 0
}

// Count is the number of the step's calls with this status.
func (st *Step) Count(status Status) (n int) {
	for _, c := range st.Calls {
		if c.Status == status {
			n++
		}
	}
	return n
}

// Labels says what private data the step's output may hold.
func (st *Step) Labels() []string {
	labels := st.ItemsPrivate
	for _, c := range st.Calls {
		labels = Union(labels, c.Private)
	}
	return labels
}

// Allowance returns a test for whether a person has let this call past a stop.
// It stays valid while the state moves on.
func (s *State) Allowance(c *Call) func(Stop) bool {
	var alike []Stop
	if st := s.byID[c.Step]; st != nil {
		alike = st.Allowed
	}
	allowed := c.Allowed
	// allow_step answers the same question for the step's other calls, and no other question.
	return func(stop Stop) bool {
		return slices.Contains(allowed, stop) ||
			slices.ContainsFunc(alike, func(seen Stop) bool { return seen.Kind == stop.Kind && seen.Action == stop.Action })
	}
}

// Wake is when the task next needs a Tick, or the zero time. Ask it of a state that has just been through Next.
func (s *State) Wake() (at time.Time) {
	// What was due but held back is moved on by whatever held it, and must not hide later moments from the clock.
	sooner := func(t time.Time) {
		if t.Before(at) && t.After(s.Last) && t.After(s.seen) {
			at = t
		}
	}
	switch {
	case s.Result != nil:
	case s.asking:
		at = s.seen.Add(time.Millisecond)
	case s.Stopping != nil:
		at = s.Stopping.Time.Add(stopGrace)
	case s.Lease != nil:
		at = s.Lease.Until
	case s.ticking():
		at = s.Last.Add(s.Request.Limits.Time - s.Used)
		for _, c := range s.sleeping {
			sooner(c.RetryAt)
		}
		for _, box := range s.boxes {
			sooner(s.Last.Add(s.TimeLeft(box)))
		}
	}
	// Next counts in whole milliseconds, and would find a moment between two of them not yet come.
	return at.Add(time.Millisecond - 1).Truncate(time.Millisecond)
}

// TimeLeft is how long an agent step may still run, as of the last event.
func (s *State) TimeLeft(box *Call) time.Duration {
	return s.byID[box.Step].Terms.Timeout - (s.Used - box.Since)
}

func (s *State) ticking() bool { return s.Active && len(s.Decisions) == 0 }

// Union returns the labels of both lists. It changes neither.
func Union(a, b []string) []string {
	for _, label := range b {
		if !slices.Contains(a, label) {
			a = append(slices.Clip(a), label)
		}
	}
	return a
}
