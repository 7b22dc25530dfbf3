package agent

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// Conditions are what a runner knows that bears on one Advance.
type Conditions struct {
	// Hold starts nothing new.
	Hold bool
	// Admit, if set, is asked for a place when the inputs leave the task ready to start.
	Admit func() bool
	// Handover, if set, leaves the calls on offer in the database, and gives no jobs. Advance fills in what starts.
	Handover *store.Handover
}

// Advanced is what a runner must do after a commit.
type Advanced struct {
	Jobs []*Job
	// Interrupts are the claims of calls to cut short.
	Interrupts []int
	// Queued says that some task now waits for a place.
	Queued bool
	// Wakes says that a wake-up was stored.
	Wakes bool
}

// slice is about how long one Advance goes on answering queries.
const slice = 100 * time.Millisecond

// toolWait is how long one Advance waits for an MCP server that is starting. It holds the task meanwhile, and so holds up a cancel.
const toolWait = 250 * time.Millisecond

// advance is one attempt to apply inputs and commit the outcome.
type advance struct {
	*Agent
	task   *journal.Task
	at     machine.Moment
	out    machine.Output
	passes map[machine.Ref]*gate.Pass
	commit store.Commit
	starts bool // the task takes a place

	patience gate.Patience
}

// Advance applies inputs to a task and commits the events, as one. The caller holds the task alone.
// After an error nothing was committed, and the task is refolded when it is next used.
func (a *Agent) Advance(ctx context.Context, t *journal.Task, cond Conditions, inputs ...machine.Input) (Advanced, error) {
	// A caller that goes away must not turn into a failed step.
	ctx = context.WithoutCancel(ctx)
	for {
		if t.Seq == 0 && t.Row.N != 0 {
			if err := t.Refold(ctx); err != nil {
				return Advanced{}, err
			}
		}
		v := &advance{Agent: a, task: t, at: machine.Moment{Now: time.Now(), Jitter: rand.Float64(), Hold: cond.Hold}}
		v.out.Events = make([]machine.Event, 0, 2)
		v.patience.Until = v.at.Now.Add(toolWait)
		done, err := v.run(v.patience.In(ctx), cond, inputs)
		if err != nil && len(v.out.Events) > 0 {
			t.Forget()
		}
		if !errors.Is(err, store.ErrBehind) {
			return done, err
		}
	}
}

func (v *advance) run(ctx context.Context, cond Conditions, inputs []machine.Input) (Advanced, error) {
	t := v.task
	tokens := t.Usage.Total()
	for _, in := range inputs {
		if err := v.apply(ctx, in); err != nil {
			return Advanced{}, err
		}
	}
	if cond.Admit != nil && t.Status() == machine.Queued && !t.Request.Claimable && !t.Row.Blocked() && v.commit.Blockers == nil && cond.Admit() {
		if err := v.apply(ctx, machine.Start{}); err != nil {
			return Advanced{}, err
		}
		v.starts = true
	}
	if len(v.out.Events) == 0 {
		return Advanced{}, nil
	}
	if cond.Handover != nil {
		v.handOver(*cond.Handover)
	}
	// Commit first. If we acted and then crashed, the journal would show
	// no start, and recovery would run a once step a second time.
	if err := v.store(ctx, t.Usage.Total()-tokens); err != nil {
		return Advanced{}, err
	}
	for _, observe := range v.Observers {
		observe(t, v.out.Events)
	}
	done := Advanced{Queued: v.commit.Queued, Wakes: v.commit.Wakes()}
	for _, e := range v.out.Effects {
		if e.Interrupt {
			done.Interrupts = append(done.Interrupts, e.Claim)
		} else if cond.Handover == nil {
			done.Jobs = append(done.Jobs, v.job(ctx, t, e, v.passes[e.Ref]))
		}
	}
	return done, nil
}

// apply gives the machine one input, and then the answers to its queries. One step's end
// and the next one's start thus share a commit.
func (v *advance) apply(ctx context.Context, in machine.Input) error {
	t := v.task
	var grants []machine.Stop
	switch typed := in.(type) {
	case machine.Create:
		v.commit.Blockers = typed.Request.BlockedBy
	case machine.Amend:
		// Blockers that stay are not looked up again, as one that succeeded may have been erased.
		if !slices.Equal(typed.BlockedBy, t.Request.BlockedBy) {
			v.commit.Blockers = append([]string{}, typed.BlockedBy...)
		}
	case machine.Claim:
		if t.Row.Blocked() {
			return tooLate("task %s is blocked", t.ID)
		}
	case machine.Decide:
		if d := t.Decision(typed.ID); d != nil && typed.Choice == "always" {
			grants = d.Stops
		}
	case machine.Result:
		if typed.Output.Hash == "" {
			typed.Output = t.Blobs.Keep(typed.Output.JSON)
			in = typed
		}
	}
	if err := machine.Next(&t.State, v.at, in, &v.out); err != nil {
		return err
	}
	for _, stop := range grants {
		if err := v.Gate.Policy.Grant(ctx, t.Request.User, t.Request.Workspace, stop.Action, stop.Resource); err != nil {
			return err
		}
	}
	// Skipped steps follow one another with no call between them. Past a slice, the rest waits for a tick, so that a cancel gets its turn.
	for first := true; v.out.Query != nil && !v.patience.RanOut && (first || time.Since(v.at.Now) < slice); first = false {
		answer := v.answer(ctx, *v.out.Query)
		if v.patience.RanOut {
			break
		}
		if err := machine.Next(&t.State, v.at, answer, &v.out); err != nil {
			return err
		}
	}
	return nil
}

func (v *advance) answer(ctx context.Context, q machine.Query) (in machine.Input) {
	t := v.task
	// Nothing is committed yet, so a crash here would come again at every start of the server, and never be counted.
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a check panicked", "task", t.ID, "step", q.Step, "panic", p, "stack", string(debug.Stack()))
			in = q.Unanswered("checking it crashed; the server's log has the details")
		}
	}()
	switch q.Kind {
	case machine.Expand:
		return v.Gate.Expand(ctx, t, t.Step(q.Step))
	case machine.Reopen:
		return v.reopen(ctx)
	case machine.Conclude:
		return v.conclude(ctx)
	}
	c := t.Call(q.Ref)
	if c.Turn > 0 && machine.IsControl(c.Tool) {
		return v.Planner.Control(ctx, t, c, v.review)
	}
	checked, pass := v.Gate.Check(ctx, t, c)
	if v.passes == nil {
		v.passes = map[machine.Ref]*gate.Pass{}
	}
	v.passes[q.Ref] = pass
	return checked
}

func (v *advance) reopen(ctx context.Context) machine.Input {
	rest := *v.task.Approved.Plan
	rest.Steps = nil
	for _, st := range v.task.Unfinished() {
		rest.Steps = append(rest.Steps, *st.Step)
	}
	proposal, err := v.Gate.Review(ctx, v.task, &rest, machine.Reopened)
	if err != nil {
		return machine.Proposed{Error: v.task.Outdated + ", and the plan no longer fits it: " + err.Error()}
	}
	return machine.Proposed{Proposal: proposal}
}

func (v *advance) conclude(ctx context.Context) machine.Concluded {
	t := v.task
	if t.Approved.Plan.Schedule != "" {
		var out machine.Concluded
		var err error
		if v.commit.Routine, out.Answer, err = v.routineOf(ctx, t, v.at.Now); err != nil {
			out.Error = "the routine could not be saved: " + err.Error()
		}
		return out
	}
	out := v.Gate.Result(ctx, t)
	if t.Loop != nil {
		out.Reason, out.Error = "the model did not review the results", ""
		if last := t.Loop.Turns[len(t.Loop.Turns)-1]; last.Error != "" {
			out.Reason += ": " + last.Error
		}
	}
	if out.Answer == "" && (t.Loop != nil || t.Request.Undoes != "") {
		out.Answer = v.Planner.Recap(t)
	}
	return out
}

// maxSearched is how much of a goal or an answer can be searched.
const maxSearched = 64 << 10

func (v *advance) store(ctx context.Context, tokens int) (err error) {
	t, c, events := v.task, &v.commit, v.out.Events
	if c.Events, err = t.Blobs.Encode(events); err != nil {
		return err
	}
	c.Seq, c.Blobs = events[0].Seq, t.Blobs
	c.Passing = !slices.ContainsFunc(events, func(e machine.Event) bool { return !machine.Passing(e.Type) })
	if c.Tokens = tokens; tokens > 0 {
		c.Day = today()
	}

	row := t.Row
	row.Status, row.Priority = string(t.Status()), t.Request.Priority
	switch {
	case t.Result != nil:
		row.Phase, row.Answer = store.Ended, journal.Clip(t.Result.Answer, maxSearched)
	case t.Active || t.Lease != nil:
		row.Phase = store.Active
	case len(t.Decisions) > 0:
		row.Phase = store.Idle
	default:
		row.Phase = store.Queued
	}
	c.Task, c.Changed = &row, row != t.Row
	if err := v.DB.Append(ctx, c); err != nil {
		return err
	}
	t.Row = row
	clear(t.Blobs)
	return nil
}
