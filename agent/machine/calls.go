package machine

import (
	"fmt"
	"slices"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

const (
	defaultRetries = 3
	modelRetries   = 4
	firstDelay     = 500 * time.Millisecond
	longestDelay   = 30 * time.Second
)

// subject is the first word of the types of a call's events.
func (c *Call) subject() string {
	switch {
	case c.IsModel():
		return "model"
	case c.Turn == 0:
		return "step"
	case c.Step == "" && !IsControl(c.Tool):
		return "look"
	}
	return "call"
}

// want asks the gate about a call that is due. Every attempt of every tool call passes here.
func (m *move) want(c *Call) {
	switch limit := m.Request.Limits.Tokens; {
	case c.Status != Pending || c.RetryAt.After(m.Now) || len(m.inFlight) >= maxParallel:
	case m.Usage.Total() >= limit && limit > 0:
		m.stop(Event{Status: Failed, Error: fmt.Sprintf("the task reached its limit of %d tokens (limits.tokens, --max-tokens)", limit)})
	case c.IsModel():
		m.start(c, Event{})
	default:
		m.ask(Check, c.Ref)
	}
}

func (in Checked) apply(m *move) error {
	c := m.Call(in.Ref)
	e := Event{Tool: in.Tool, Verdicts: in.Verdicts, Private: in.Private}
	e.setArgs(in.Args)
	stops := slices.DeleteFunc(slices.Clone(in.Stops), m.Allowance(c))
	switch {
	case in.Error != "":
		e.Error = in.Error
		m.fail(c, e)
	case in.Skip != "":
		m.end(c, Event{Status: Skipped, Reason: in.Skip, Private: in.Private})
	case in.Outdated != "":
		m.emit(Event{Type: PlanOutdated, Reason: in.Outdated})
	case in.Proposal != nil && len(in.Proposal.Plan.Steps) == 0:
		// It would count a failed step as made up for, with nothing done.
		e.Error = "the plan has no step that is not finished already; add the steps that are still needed, or answer the user"
		m.fail(c, e)
	case IsControl(c.Tool) && c.Turn > 0:
		m.control(c, in)
	case len(stops) > 0:
		e.Kind, e.Ref, e.Stops = KindPermission, c.Ref, stops
		m.open(e)
	default:
		e.ToolHash, e.Effect, e.Fingerprint, e.Outside, e.Links = in.ToolHash, in.Effect, in.Fingerprint, in.Outside, in.Links
		m.start(c, e)
	}
	return nil
}

func (m *move) start(c *Call, e Event) {
	e.Type, e.Ref, e.Attempt = c.subject()+Started, c.Ref, c.Attempt+1
	if c.IsModel() {
		e.Turn = m.Turns + 1 // also on a retry, so that clients drop the text of the reply that was cut
	}
	m.emit(e)
	if c.Loop == nil {
		m.out.Effects = append(m.out.Effects, Effect{Ref: e.Ref, Claim: m.Seq})
	}
}

// Claimed returns the call if this attempt of it is in flight, and otherwise nil.
func (s *State) Claimed(ref Ref, claim int) *Call {
	if c := s.Call(ref); c != nil && c.Status == Running && c.Claim == claim {
		return c
	}
	return nil
}

func (in Printed) apply(m *move) error {
	if m.Claimed(in.Ref, in.Claim) != nil {
		m.emit(Event{Type: in.Type, Ref: in.Ref, Text: in.Text})
	}
	return nil
}

func (in Asked) apply(m *move) error {
	c := m.Claimed(in.Ref, in.Claim)
	if c == nil || m.Stopping != nil {
		return Refuse(ErrTooLate, "the call has ended")
	}
	m.open(Event{Kind: KindQuestion, Ref: in.Ref, Tool: c.Tool, Text: in.Text})
	return nil
}

func (in Result) apply(m *move) error {
	if c := m.Claimed(in.Ref, in.Claim); c != nil {
		m.result(c, in, false)
	}
	return nil
}

// loseCalls gives up on the result of every call in flight.
func (m *move) loseCalls(why string) {
	for _, c := range slices.Clone(m.inFlight) {
		m.result(c, Result{Error: why, Transient: true}, true)
	}
}

func (m *move) result(c *Call, r Result, lost bool) {
	for _, d := range slices.Clone(m.Decisions) {
		if d.Ref == c.Ref {
			m.withdraw(d, "")
		}
	}
	e := Event{Ref: c.Ref, Error: r.Error, Usage: r.Usage, Verdicts: r.Verdicts, Private: r.Private, Outside: r.Outside}
	unsure := c.Effect == tools.Once && (r.Transient || len(r.Stops) > 0) && !r.NeverBegan
	switch {
	case r.Error == "":
		e.Status, e.Reply, e.Reason = Succeeded, r.Reply, r.Note
		e.setOutput(r.Output)
		m.succeed(c, e)
	case m.Stopping != nil:
		e.Status, e.MayHaveHappened = Failed, unsure
		if r.Transient {
			e.Status, e.Error, e.Reason = Cancelled, "", "interrupted because the task was stopped"
		}
		m.end(c, e)
	case unsure:
		e.Kind, e.Tool, e.Stops = KindUnknown, c.Tool, r.Stops
		m.open(e)
	case len(r.Stops) > 0:
		e.Kind, e.Tool, e.Stops, e.Error = KindPermission, c.Tool, r.Stops, ""
		m.open(e)
	case lost:
		// A crash is not the call's fault, so it uses up none of its retries. maxRestarts bounds these.
		m.retry(c, e, 0)
	case !r.Transient:
		m.fail(c, e)
	case r.RetryAfter > m.Request.Limits.Time-m.used():
		e.Error += fmt.Sprintf(" (it asks for a wait of %s, more than the task has left)", r.RetryAfter)
		m.fail(c, e)
	case c.Failures < m.retries(c):
		// Jitter keeps tasks that failed together from returning together.
		backoff := min(firstDelay<<min(c.Failures, 10), longestDelay)
		m.retry(c, e, max(r.RetryAfter, backoff/2+time.Duration(m.Jitter*float64(backoff/2))))
	default:
		if c.Failures > 0 {
			e.Error += fmt.Sprintf(" (tried %d times)", c.Failures+1)
		}
		m.fail(c, e)
	}
}

func (s *State) retries(c *Call) int {
	if c.IsModel() {
		return modelRetries
	}
	if st := s.byID[c.Step]; st != nil && st.Retries != nil {
		return *st.Retries
	}
	return defaultRetries
}

func (m *move) retry(c *Call, e Event, delay time.Duration) {
	e.Type, e.Attempt, e.DelayMS = c.subject()+Retrying, c.Attempt, new((delay + time.Millisecond - 1).Milliseconds())
	m.emit(e)
}

// succeed ends a call well. The output of a for_each is one value, and has a value's limit.
func (m *move) succeed(c *Call, e Event) {
	if limit := m.Request.Limits.Value; c.Item > 0 && c.Turn == 0 && m.byID[c.Step].bytes+max(len(e.Output), e.Cut["output"].Bytes) > limit {
		e.OnError = m.lastResort()
		e.Error = fmt.Sprintf("the items' outputs together pass the limit of %d bytes for one value (--max-value); use max_items or split the step", limit)
	}
	m.end(c, e)
}

// fail handles a call that failed for good. In a loop that is only an observation; a step follows its on_error.
func (m *move) fail(c *Call, e Event) {
	if c.Turn > 0 {
		e.Status = Failed
		m.end(c, e)
		return
	}
	mode := m.onError(m.byID[c.Step])
	if mode == plan.Ask && m.Failure != nil {
		mode = m.Failure.Mode
	}
	m.failWith(c, e, mode)
}

func (m *move) failWith(c *Call, e Event, mode string) {
	e.Status = Failed
	switch {
	case mode == plan.Ask:
		e.Kind, e.Ref, e.Status = KindFailure, c.Ref, ""
		m.open(e)
		return
	case mode != plan.Skip:
		e.OnError = mode
	case c.Item == 0:
		e.Status, e.Reason = Skipped, "skipped after it failed: "+e.Error
	}
	m.end(c, e)
}

// end records the last event of a call, which for a plain step is also the step's.
func (m *move) end(c *Call, e Event) {
	e.Type, e.Ref = c.subject()+Finished, c.Ref
	switch {
	case c.Turn == 0 && c.Item > 0:
		e.Type = "item" + Finished
	case c.Call > 0:
		if e.Tool = c.Tool; e.Args == nil {
			e.setArgs(c.Args)
		}
	}
	m.emit(e)
}
