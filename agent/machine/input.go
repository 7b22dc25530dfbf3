package machine

import (
	"time"

	"errand/tools"
)

// Input is something that happened to a task.
type Input interface{ apply(*move) error }

// Moment is the part of the world that every input comes with.
type Moment struct {
	Now    time.Time
	Jitter float64 // in [0, 1)
	// Hold starts nothing new, because the server is shutting down.
	Hold bool
}

// Output is what the machine wants done. The caller answers Query, if any, with another input,
// and so on until none is left. Then it commits all the events, and only then performs the effects.
// It may also leave a query unanswered, which is then put again at the next tick.
type Output struct {
	Events  []Event
	Effects []Effect
	Query   *Query
}

// Effect is work for a runner: make a call, or interrupt it.
type Effect struct {
	Ref
	Claim     int
	Interrupt bool
}

// Query asks for something that the machine cannot work out, and that changes nothing.
type Query struct {
	Kind QueryKind
	Ref
}

// QueryKind says which input answers a query.
type QueryKind string

// The queries.
const (
	Expand   QueryKind = "expand"   // the items of a for_each: Expanded
	Check    QueryKind = "check"    // may this call start: Checked
	Reopen   QueryKind = "reopen"   // the unstarted steps, on today's tools: Proposed
	Conclude QueryKind = "conclude" // the plan's result: Concluded
)

// Unanswered is the input that fails a query.
func (q Query) Unanswered(why string) Input {
	switch q.Kind {
	case Expand:
		return Expanded{Step: q.Step, Error: why}
	case Check:
		return Checked{Ref: q.Ref, Error: why}
	case Reopen:
		return Proposed{Error: why}
	}
	return Concluded{Error: why}
}

// Create makes the task. A supplied plan comes with it.
type Create struct {
	ID, Goal string
	Request  Request
	Proposal *Proposal
}

// Start gives a queued task a place to run.
type Start struct{}

// Amend changes the priority or the blockers of a task that has not started.
type Amend struct {
	Priority  int
	BlockedBy []string
}

// Cancel stops a task, whatever it is doing.
type Cancel struct{ By string }

// Fail ends a task for a cause outside it, such as a failed blocker.
type Fail struct{ Error string }

// Tick says that time has passed.
type Tick struct{}

// Restart says that the process which made the calls in flight is gone. If others make calls too, Claims names that one's.
type Restart struct{ Claims []int }

// Expanded answers Expand: Count items, or a reason to skip the step, or an error.
type Expanded struct {
	Step           string
	Items          Value
	Count, LeftOut int
	Private        []string
	Skip, Error    string
}

// Checked answers Check. With none of the fields in the first group set, the call may start once past its Stops.
type Checked struct {
	Ref

	Skip, Error string
	Outdated    string    // a tool has changed since approval
	Proposal    *Proposal // propose_plan
	Question    string    // ask_user
	Ending      *Ending   // accept_result or task_completed

	Tool, ToolHash string
	Effect         tools.Effect
	Args           Value
	Fingerprint    string
	Verdicts       []Verdict
	Stops          []Stop
	Private        []string
	Outside, Links bool
}

// Ending is how a model ends its loop.
type Ending struct {
	Success bool
	Text    string
}

// Proposed answers Reopen.
type Proposed struct {
	Proposal *Proposal
	Error    string
}

// Concluded answers Conclude.
type Concluded struct{ Answer, Reason, Error string }

// Result is how an attempt ended.
type Result struct {
	Ref
	Claim int

	Output Value
	Reply  *Reply
	Usage  *Usage
	Note   string

	Error string
	// Transient also covers a call that was cut short or lost. It may have happened, unless NeverBegan.
	Transient, NeverBegan bool
	RetryAfter            time.Duration

	// What the call met on its way.
	Stops    []Stop
	Verdicts []Verdict
	Private  []string
	Outside  bool
}

// Printed is live text from a call. Type is one of the passing event types.
type Printed struct {
	Ref
	Claim      int
	Type, Text string
}

// Asked is a running tool's question for the user.
type Asked struct {
	Ref
	Claim int
	Text  string
}

// Decide is a person's answer to a decision. An edit comes with its Proposal.
// So does the approval of a plan that is Outdated, which then opens a new decision too.
type Decide struct {
	ID, Choice, Text, By string
	Outdated             string
	Proposal             *Proposal
}

// Claim leases a claimable task to an outside agent.
type Claim struct{ Lease Lease }

// Renew extends a lease.
type Renew struct {
	Proof string
	Until time.Time
}

// Complete ends a claimed task.
type Complete struct {
	Proof  string
	Status Status
	Answer string
}
