package machine

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Why an input was refused. A refused input changes nothing.
var (
	ErrTooLate = errors.New("too late")
	ErrInvalid = errors.New("invalid")
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error of the given kind whose message is just the text.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

const (
	maxParallel = 8 // calls of one task at once
	maxRestarts = 5
	// stopGrace is how long a stopping task waits for a call that ignores the interruption.
	stopGrace = 5 * time.Second
)

// move is one application of an input.
type move struct {
	*State
	Moment
	out *Output
}

// Next applies an input: it folds the resulting events into s and adds them, and the effects, to out.
func Next(s *State, at Moment, in Input, out *Output) error {
	// Times are journalled in whole milliseconds, and the running time must not shrink if the clock is set back.
	if at.Now = at.Now.UTC().Truncate(time.Millisecond); at.Now.Before(s.Last) {
		at.Now = s.Last
	}
	m := &move{s, at, out}
	out.Query = nil
	if err := in.apply(m); err != nil {
		return err
	}
	for seq := -1; seq != s.Seq && out.Query == nil; {
		seq = s.Seq
		m.proceed()
	}
	s.seen, s.asking = at.Now, out.Query != nil
	return nil
}

func (m *move) emit(e Event) {
	e.Seq, e.Time = m.Seq+1, m.Now
	if e.Task == "" {
		e.Task = m.ID
	}
	m.out.Events = append(m.out.Events, e)
	m.Apply(&m.out.Events[len(m.out.Events)-1])
}

func (m *move) ask(kind QueryKind, ref Ref) { m.out.Query = &Query{kind, ref} }

// proceed does the next thing that the state calls for. Next repeats it until nothing more happens.
func (m *move) proceed() {
	idle := len(m.inFlight) == 0
	switch {
	case m.Result != nil:
	case m.Stopping != nil:
		if !idle && !m.Now.Before(m.Stopping.Time.Add(stopGrace)) {
			m.loseCalls("it did not stop when told to")
		} else if idle {
			m.finish(Event{Status: m.Stopping.Status, Error: m.Stopping.Error, Reason: m.Stopping.Reason, By: m.Stopping.By})
		}
	case m.Lease != nil:
		m.expire()
	case m.ticking() && !m.Hold && m.used() >= m.Request.Limits.Time:
		m.stop(Event{Status: Failed, Error: fmt.Sprintf("the task reached its time limit of %s (limits.time, --max-time)", m.Request.Limits.Time)})
	case m.Failure != nil && m.Pending == nil && !m.planning() && !m.unsure():
		m.recover()
	case !m.Active:
	case len(m.Decisions) > 0:
		if idle {
			m.emit(Event{Type: TaskWaiting})
		}
	case m.Hold:
	case m.Pending != nil:
		m.seekApproval()
	case m.planning():
		m.runLoop(m.Loop, nil)
	case m.Approved.Plan.Schedule != "":
		m.ask(Conclude, Ref{})
	case m.first < len(m.Steps):
		m.runSteps()
	case m.Loop != nil:
		m.emit(Event{Type: ReviewStarted})
	default:
		m.ask(Conclude, Ref{})
	}
}

func (s *State) planning() bool { return s.Loop != nil && s.Loop.Open }

// unsure reports whether a person has yet to say if a call happened, which no failure elsewhere makes moot.
func (s *State) unsure() bool {
	return slices.ContainsFunc(s.Decisions, func(d *Decision) bool { return d.Kind == KindUnknown })
}

func (m *move) used() time.Duration { return m.Used + m.Now.Sub(m.Last) }

func (in Create) apply(m *move) error {
	m.emit(Event{Type: TaskCreated, Task: in.ID, Goal: in.Goal, Request: &in.Request})
	if in.Proposal != nil {
		m.propose(in.Proposal)
	}
	return nil
}

func (Start) apply(m *move) error {
	switch {
	case m.Status() != Queued || m.Request.Claimable:
	case m.Began.IsZero():
		m.emit(Event{Type: TaskStarted})
	default:
		m.emit(Event{Type: TaskResumed})
	}
	return nil
}

func (in Amend) apply(m *move) error {
	if m.Status() != Queued || !m.Began.IsZero() {
		return Refuse(ErrTooLate, "task %s has left the queue, so its priority and blockers no longer matter", m.ID)
	}
	request := m.Request
	request.Priority, request.BlockedBy = in.Priority, in.BlockedBy
	m.emit(Event{Type: TaskChanged, Request: &request})
	return nil
}

func (Tick) apply(*move) error { return nil }

func (in Restart) apply(m *move) error {
	lost := slices.DeleteFunc(slices.Clone(m.inFlight), func(c *Call) bool { return in.Claims != nil && !slices.Contains(in.Claims, c.Claim) })
	if !m.Active || in.Claims != nil && len(lost) == 0 {
		return nil
	}
	m.emit(Event{Type: TaskRestarted})
	if m.Restarts >= maxRestarts {
		m.stop(Event{Status: Failed, Error: fmt.Sprintf(
			"the task was restarted %d times without finishing a call, and may be what stops the server; see the server's log", maxRestarts)})
	}
	for _, c := range lost {
		m.result(c, Result{Error: "the server stopped during the call", Transient: true}, true)
	}
	return nil
}

func (in Proposed) apply(m *move) error {
	if in.Error != "" {
		m.stop(Event{Status: Failed, Error: in.Error})
	} else {
		m.propose(in.Proposal)
	}
	return nil
}
