package embedded

import (
	"context"
	"time"

	"errand/agent"
	"errand/agent/machine"
)

// call is a job that can be interrupted.
type call struct {
	*agent.Job
	session *session
	ctx     context.Context
}

// prepare runs while the session is locked, so that no interruption can come before the call can take it.
func (r *Runner) prepare(s *session, job *agent.Job) call {
	ctx, cancel := context.WithCancel(r.life)
	if s.calls == nil {
		s.calls = map[int]context.CancelFunc{}
	}
	s.calls[job.Claim] = cancel
	r.mu.Lock()
	defer r.mu.Unlock()
	s.users++
	r.calls++
	return call{job, s, ctx}
}

func (r *Runner) launch(calls []call, err error) error {
	for _, c := range calls {
		select {
		case r.idle <- c:
		default:
			go r.serve(c)
		}
	}
	return err
}

// linger is how long a goroutine waits for another call. A new one would have to grow its stack all over again.
const linger = time.Second

func (r *Runner) serve(c call) {
	for bored := time.NewTimer(linger); ; {
		r.work(c)
		bored.Reset(linger)
		select {
		case c = <-r.idle:
		case <-bored.C:
			return
		case <-r.life.Done():
			return
		}
	}
}

// work makes a call and then, to spare a goroutine for each step of a chain, the first call that follows from it.
func (r *Runner) work(c call) {
	for {
		next := r.perform(c)
		if len(next) == 0 {
			return
		}
		c = next[0]
		_ = r.launch(next[1:], nil)
	}
}

// attemptsWhole is how often a result is offered to the store before it is given up for a note of its loss.
const attemptsWhole = 3

func (r *Runner) perform(c call) (next []call) {
	s := c.session
	defer r.finished(s)
	inputs := r.agent.Perform(c.ctx, c.Job, func(inputs ...machine.Input) error { return r.launch(r.advance(s, nil, inputs...)) })
	result := inputs[len(inputs)-1].(machine.Result)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[c.Claim]()
	delete(s.calls, c.Claim)
	if r.life.Err() != nil && result.Error != "" && !result.NeverBegan {
		return nil // cut short by the shutdown: the next start decides what that means
	}
	attempts := 0
	r.insist(s, func() (err error) {
		next, err = r.advanceLocked(s, nil, inputs...)
		if attempts++; err != nil && attempts == attemptsWhole && result.Error == "" && len(result.Output.JSON) > agent.SmallOutput {
			inputs = []machine.Input{c.Unstored(err)}
		}
		return err
	})
	return next
}

func (r *Runner) finished(s *session) {
	r.release(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls--; r.calls == 0 && r.drained != nil {
		close(r.drained)
		r.drained = nil
	}
}
