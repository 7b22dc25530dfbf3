package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/planner"
	"errand/store"
	"errand/tools"
)

// Job is one attempt at a call, with all that it needs from the task's state.
type Job struct {
	machine.Ref
	Claim int
	Task  string
	// Begin, if set, is the last thing that is asked before the call is made.
	Begin func() error

	request machine.Request
	effect  tools.Effect
	// A job is a tool's call, a model's turn, or could not be prepared.
	pass *gate.Pass
	turn *planner.Turn
	err  error
	// heir is what a task that this call creates inherits.
	heir machine.Request
	span Span
}

// Tracer prepares a call's span, while the task is locked. It must be quick and must not keep the state.
type Tracer func(t *journal.Task, c *machine.Call) Span

// Span starts as its call does.
type Span func(context.Context) (_ context.Context, end func(error))

// Send commits inputs for the task that a job belongs to.
type Send func(inputs ...machine.Input) error

func (a *Agent) job(ctx context.Context, t *journal.Task, e machine.Effect, pass *gate.Pass) *Job {
	c := t.Call(e.Ref)
	j := &Job{Ref: e.Ref, Claim: e.Claim, Task: t.ID, request: t.Request, effect: c.Effect, pass: pass}
	if a.Trace != nil {
		j.span = a.Trace(t, c)
	}
	if e.IsModel() {
		j.turn, j.err = a.Planner.Prepare(ctx, t, e.Ref)
	} else if c.Tool == taskToolName {
		j.heir = heir(t)
	}
	return j
}

// Perform makes a call, and returns the inputs that say how it went. Cancelling ctx interrupts it.
func (a *Agent) Perform(ctx context.Context, j *Job, send Send) []machine.Input {
	h := &host{Pass: j.pass, agent: a, job: j, relay: relay{ref: j.Ref, claim: j.Claim, send: send}}
	result, err := h.call(ctx)
	result.Ref, result.Claim = j.Ref, j.Claim
	if h.usage.Total() > 0 {
		result.Usage = &h.usage
	}
	if j.pass != nil {
		result.Verdicts, result.Private = j.pass.Met()
	}
	if err != nil {
		result.Error = journal.Clip(h.mask(err.Error()), maxError)
		if transient, ok := errors.AsType[*tools.TransientError](err); ok {
			result.Transient, result.NeverBegan, result.RetryAfter = true, transient.NeverBegan, transient.RetryAfter
		} else {
			result.Transient = store.Unavailable(err)
		}
		if stop, ok := errors.AsType[*gate.StopError](err); ok {
			result.Stops = stop.Stops
		}
	}
	return append(h.close(), result)
}

const maxError = 8 << 10

func (h *host) call(ctx context.Context) (result machine.Result, err error) {
	if h.job.span != nil {
		var end func(error)
		ctx, end = h.job.span(ctx)
		defer func() { end(err) }()
	}
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a call panicked", "task", h.job.Task, "step", h.job.Step, "stack", string(debug.Stack()))
			err = h.unsure(errors.New("the call crashed; the server's log has the details"))
		}
	}()
	switch j := h.job; {
	case j.err != nil:
		return result, j.err
	case j.turn != nil:
		result, err = h.generate(ctx)
	default:
		result.Output.JSON, err = h.runTool(ctx)
	}
	if _, marked := errors.AsType[*tools.TransientError](err); err != nil && ctx.Err() != nil && !marked {
		err = tools.Transient(err)
	}
	return result, err
}

// unsure marks an error of our own, after which a once call may have happened. Repeating any other call would not help.
func (h *host) unsure(err error) error {
	if h.job.effect == tools.Once {
		return tools.Transient(err)
	}
	return err
}

func (h *host) generate(ctx context.Context) (machine.Result, error) {
	j, text := h.job, machine.AnswerDelta
	if j.Step != "" {
		text = machine.ThoughtDelta // an agent step's words are not the answer
	}
	client, err := h.agent.model(ctx, &j.request, j.Step == "")
	if err == nil {
		err = j.begin()
	}
	if err != nil {
		return machine.Result{}, err
	}
	return j.turn.Generate(ctx, client, func(s string) { h.add(text, s) }, func(s string) { h.add(machine.ThoughtDelta, s) })
}

func (h *host) runTool(ctx context.Context) ([]byte, error) {
	// A command or an upload can last for long, and would keep everyone else from its host.
	if sends := h.Assessment.Sends; len(sends) > 0 && !h.Tool.Slow {
		release, err := h.agent.hosts.take(ctx, sends[0])
		if err != nil {
			return nil, tools.NeverBegan(err)
		}
		defer release()
	}
	if err := h.job.begin(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	h.deadline, h.timer = time.Now().Add(h.Timeout), time.AfterFunc(h.Timeout, func() { cancel(context.DeadlineExceeded) })
	defer h.timer.Stop()

	out, err := h.Bound.Run(ctx, &tools.Call{Env: h.Env, Key: h.Key, Undoable: h.Assessment.Irreversible == "", Host: h})
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		cause, _ := errors.AsType[*tools.TransientError](err)
		return nil, &tools.TransientError{
			Err:        fmt.Errorf("timed out after %s; a step's timeout can allow more", h.Timeout.Round(time.Millisecond)),
			NeverBegan: cause != nil && cause.NeverBegan,
		}
	} else if err != nil {
		return nil, err
	}
	output, err := journal.Marshal(out)
	if limit := h.agent.Limits.Value; err == nil && len(output) > limit {
		err = fmt.Errorf("the output is %d bytes, past the limit of %d for one value (--max-value)", len(output), limit)
	}
	if err == nil {
		output, err = h.maskJSON(output)
	}
	if err != nil {
		return nil, h.unsure(err)
	}
	return output, nil
}

// SmallOutput is the size up to which an output takes no more room than a note that it was lost.
const SmallOutput = 4 << 10

// Unstored is the result to record when the real one cannot be stored, as on a disk that is nearly full.
func (j *Job) Unstored(cause error) machine.Result {
	return machine.Result{Ref: j.Ref, Claim: j.Claim, Error: "the call ran, but its output could not be stored: " + cause.Error(), Transient: j.effect == tools.Once}
}
