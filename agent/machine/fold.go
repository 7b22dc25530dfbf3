package machine

import (
	"slices"
	"strings"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

// Apply folds one event into the state.
func (s *State) Apply(e *Event) {
	s.Seq = e.Seq
	if Passing(e.Type) {
		return
	}
	if s.ticking() && e.Type != TaskRestarted {
		s.Used += e.Time.Sub(s.Last)
	}
	s.Last = e.Time
	s.Private, s.Outside = Union(s.Private, e.Private), s.Outside || e.Outside
	if e.Usage != nil {
		s.Usage.Input += e.Usage.Input
		s.Usage.Output += e.Usage.Output
	}

	switch e.Type {
	case TaskCreated:
		s.ID, s.Goal, s.Request, s.Created = e.Task, e.Goal, *e.Request, e.Time
		s.Private, s.Outside = e.Request.Private, e.Request.Outside
	case TaskChanged:
		s.Request = *e.Request
	case TaskStarted:
		s.Active, s.Began = true, e.Time
		if s.Pending == nil {
			s.Loop = &Loop{Open: true}
		}
	case TaskWaiting:
		s.Active = false
	case TaskResumed:
		s.Active = true
	case TaskRestarted:
		if slices.ContainsFunc(s.inFlight, func(c *Call) bool { return c.Effect != tools.Once }) {
			s.Restarts++
		}
	case TaskClaimed, TaskRenewed:
		s.Lease = e.Lease
	case TaskReleased:
		s.Lease = nil
		s.Expiries++
	case TaskStopping:
		s.Stopping = new(*e)
	case TaskFinished:
		s.Result, s.Active = new(*e), false
	case PlanProposed:
		s.foldProposal(e)
	case PlanApproved:
		s.foldApproval(e)
	case PlanOutdated:
		s.Outdated = e.Reason
	case ReviewStarted:
		s.report(Report{Plan: s.Approved, Steps: slices.DeleteFunc(slices.Clone(s.Steps), func(st *Step) bool { return st.Proposal != s.Approved })})
	case DecisionOpened:
		s.foldOpened(e)
	case DecisionClosed:
		s.foldClosed(e)
	case StepExpanded:
		st := s.byID[e.Step]
		st.Status, st.Started, st.Expanded, st.Calls = Running, e.Time, true, make([]*Call, e.Items)
		st.Items, st.LeftOut, st.ItemsPrivate = Value{e.Output, e.Cut["output"]}, e.LeftOut, e.Private
		for i := range st.Calls {
			st.Calls[i] = &Call{Ref: Ref{Step: e.Step, Item: i + 1}, Status: Pending}
		}
	default:
		s.foldCall(e)
	}
}

func (s *State) foldProposal(e *Event) {
	s.Pending = &Proposal{
		Plan: e.Plan, Hash: e.PlanHash, Terms: e.Terms, Author: e.Author,
		Previous: e.Previous, Private: e.Private, Revision: *e.Revision,
	}
	s.Earlier, s.Latest = s.Latest, s.Pending
	s.Proposals++
	if e.Author == Planner && s.Approved != nil && !s.ChangeAsked {
		s.Revisions++
	}
	if s.Loop != nil {
		s.Loop.Open = false
	}
}

func (s *State) foldApproval(e *Event) {
	p := s.Pending
	p.By = e.By
	s.Answers = append(s.Answers, Answer{Time: e.Time, Kind: KindPlan, Choice: "approve", By: e.By, PlanHash: e.PlanHash})
	s.Approved, s.Pending, s.Failure, s.Outdated, s.ChangeAsked = p, nil, nil, "", false
	s.Steps, s.first, s.sleeping, s.boxes = s.Merged(p), 0, nil, nil
	s.byID = make(map[string]*Step, len(s.Steps))
	for _, st := range s.Steps {
		s.byID[st.ID] = st
		st.Replaced = st.Status == Failed
		if st.Proposal == p {
			s.Every = append(s.Every, st)
			for _, id := range st.After {
				st.after = append(st.after, s.byID[id])
			}
		}
	}
	s.passEnded()
}

// Merged returns the steps that the task would have with p approved: those that have ended, then p's.
func (s *State) Merged(p *Proposal) []*Step {
	steps := slices.DeleteFunc(slices.Clone(s.Steps), func(old *Step) bool {
		for i := range p.Plan.Steps {
			if p.Plan.Steps[i].ID == old.ID {
				return true
			}
		}
		return !old.Status.Ended()
	})
	for i := range p.Plan.Steps {
		st := &Step{Step: &p.Plan.Steps[i], Terms: &p.Terms[i], Proposal: p, Status: Pending}
		st.Calls = []*Call{{Ref: Ref{Step: st.ID}, Status: Pending}}
		steps = append(steps, st)
	}
	return steps
}

// report gives the planner the floor again.
func (s *State) report(r Report) {
	if s.Loop == nil {
		s.Loop = &Loop{}
	}
	l := s.Loop
	r.After = len(l.Turns)
	l.Open, l.Round, l.Reports = true, r.After, append(l.Reports, r)
}

func (s *State) foldOpened(e *Event) {
	d := &Decision{ID: e.Decision, Kind: e.Kind, Ref: e.Ref, Opened: e.Time, Reason: e.Reason, Question: e.Text, Stops: e.Stops}
	d.Choices = s.choices(d)
	s.Decisions = append(s.Decisions, d)
	// A tool's own question leaves its call running.
	if c := s.Call(e.Ref); c != nil && (c.Status != Running || e.Kind != KindQuestion) {
		s.note(c, e)
		s.settle(c, Waiting)
		c.Error, c.MayHaveHappened = e.Error, e.Kind == KindUnknown
	}
}

func (s *State) foldClosed(e *Event) {
	d := s.Decision(e.Decision)
	s.Decisions = slices.DeleteFunc(s.Decisions, func(open *Decision) bool { return open == d })
	s.Restarts = 0
	if e.Choice != "approve" && e.Choice != Withdrawn {
		s.Answers = append(s.Answers, Answer{Time: e.Time, Kind: d.Kind, Step: d.Step, Choice: e.Choice, By: e.By})
	}
	switch c := s.Call(d.Ref); e.Choice {
	case "revise":
		s.report(Report{Plan: s.Pending, Change: e.Text})
		s.Pending, s.ChangeAsked = nil, true
	case "allow_step":
		st := s.byID[c.Step]
		c.Status, st.Allowed = Pending, append(slices.Clip(st.Allowed), d.Stops...)
	case "allow", "always":
		c.Status, c.Allowed = Pending, append(slices.Clip(c.Allowed), d.Stops...)
	case "retry":
		c.Status, c.Failures, c.MayHaveHappened = Pending, 0, false
	}
}

// foldCall applies the start, retry or end of any kind of call.
func (s *State) foldCall(e *Event) {
	if e.IsModel() && e.Turn > s.Turns {
		l := s.LoopOf(e.Ref)
		if n := len(l.Turns); n == 0 || l.Turns[n-1].Status != Pending {
			l.Turns = append(l.Turns, &Turn{})
			s.turns = append(s.turns, l.Turns[n])
		}
		l.Turns[len(l.Turns)-1].Ref, s.Turns = e.Ref, e.Turn
	}
	c, st := s.Call(e.Ref), s.byID[e.Step]
	if c != nil {
		s.note(c, e)
	}
	switch e.Type[strings.IndexByte(e.Type, '.'):] {
	case Started:
		s.foldStarted(c, st, e)
	case Retrying:
		s.settle(c, Pending)
		c.Error, c.RetryAt = e.Error, e.Time.Add(time.Duration(*e.DelayMS)*time.Millisecond)
		s.sleeping = append(s.sleeping, c)
		if *e.DelayMS > 0 {
			c.Failures++
		}
	case Finished:
		if c != nil {
			s.foldFinished(c, st, e)
		}
		if e.Type == StepFinished {
			s.foldStepFinished(st, e)
		}
	}
}

func (s *State) foldStarted(c *Call, st *Step, e *Event) {
	s.settle(c, Running)
	c.Attempt, c.Claim, c.Effect, c.Error, c.RetryAt = e.Attempt, e.Seq, e.Effect, "", time.Time{}
	if c.Started.IsZero() {
		c.Started = e.Time
	}
	if st != nil {
		c.Revision = st.Proposal.Revision
		if st.Status == Pending {
			st.Status, st.Started = Running, e.Time
		}
	}
	if e.Tool == AgentTool && e.Turn == 0 {
		c.Loop, c.Since = &Loop{Open: true, Private: c.Private}, s.Used
		s.boxes = append(s.boxes, c)
		return
	}
	s.inFlight = append(s.inFlight, c)
	s.Wrote = s.Wrote || !e.IsModel() && e.Effect.Writes()
	if e.Fingerprint != "" {
		if s.Made == nil {
			s.Made = map[string]*Call{}
		}
		s.Made[e.Fingerprint] = c
	}
}

func (s *State) foldFinished(c *Call, st *Step, e *Event) {
	if c.Status == Running {
		s.Restarts = 0
	}
	s.settle(c, e.Status)
	c.Output, c.Error, c.MayHaveHappened, c.Ended = Value{e.Output, e.Cut["output"]}, e.Error, e.MayHaveHappened, e.Time
	if e.Reply != nil {
		t := s.Turn(e.Ref)
		t.Reply, t.Note = e.Reply, e.Reason
		for i, action := range e.Reply.Calls {
			ref := e.Ref
			ref.Call = i + 1
			t.Calls = append(t.Calls, &Call{Ref: ref, Status: Pending, Tool: action.Name})
		}
	}
	if st == nil {
		return
	}
	st.MayHaveHappened = st.MayHaveHappened || e.MayHaveHappened
	if e.Turn == 0 {
		st.bytes += c.Output.Size()
		for st.first < len(st.Calls) && st.Calls[st.first].Status.Ended() {
			st.first++
		}
	}
	// An item that fails its step stops the others at once, though the step ends only when they have returned.
	if e.OnError != "" && st.Mode == "" {
		st.Mode, st.Error = e.OnError, e.Error
		s.halt(st)
	}
}

func (s *State) foldStepFinished(st *Step, e *Event) {
	st.Status, st.Error, st.Reason, st.Ended = e.Status, e.Error, e.Reason, e.Time
	st.MayHaveHappened = st.MayHaveHappened || e.MayHaveHappened
	if e.OnError != "" {
		st.Mode = e.OnError
		s.halt(st)
	}
	s.passEnded()
}

func (s *State) passEnded() {
	for s.first < len(s.Steps) && s.Steps[s.first].Status.Ended() {
		s.first++
	}
}

// halt stops the plan. Of several failures, one that must fail the task counts before one that may be replanned.
func (s *State) halt(st *Step) {
	if s.Failure == nil || st.Mode == plan.Fail && s.Failure.Mode != plan.Fail {
		s.Failure = st
	}
}

// note keeps what any event says about its call.
func (s *State) note(c *Call, e *Event) {
	if c.Seen == 0 {
		c.Seen = e.Seq
	}
	if e.Tool != "" {
		c.Tool = e.Tool
	}
	if e.Args != nil {
		c.Args = Value{e.Args, e.Cut["args"]}
	}
	c.Verdicts = append(c.Verdicts, e.Verdicts...)
	c.Private, c.Links = Union(c.Private, e.Private), c.Links || e.Links
	if c.Turn > 0 {
		l := s.LoopOf(c.Ref)
		l.Private = Union(l.Private, e.Private)
		if box := s.Call(Ref{Step: c.Step, Item: c.Item}); box != nil {
			box.Private = Union(box.Private, e.Private)
		}
	}
}

func (s *State) settle(c *Call, status Status) {
	is := func(other *Call) bool { return other == c }
	c.Status = status
	s.inFlight, s.sleeping, s.boxes = slices.DeleteFunc(s.inFlight, is), slices.DeleteFunc(s.sleeping, is), slices.DeleteFunc(s.boxes, is)
}
