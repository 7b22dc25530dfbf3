package machine

import (
	"cmp"
	"fmt"
)

// maxExpiries is how often an expired lease returns a task to the pool.
const maxExpiries = 3

func (in Claim) apply(m *move) error {
	if !m.Request.Claimable || m.Status() != Queued {
		return Refuse(ErrTooLate, "task %s is not in the pool", m.ID)
	}
	m.emit(Event{Type: TaskClaimed, Lease: &in.Lease})
	return nil
}

func (m *move) holds(proof string) error {
	if m.Result != nil || m.Lease == nil || m.Lease.Proof != proof || !m.Now.Before(m.Lease.Until) {
		return Refuse(ErrTooLate, "this claim no longer holds task %s: its lease ran out or the task has ended", m.ID)
	}
	return nil
}

func (in Renew) apply(m *move) error {
	if err := m.holds(in.Proof); err != nil {
		return err
	}
	lease := *m.Lease
	lease.Until = in.Until
	m.emit(Event{Type: TaskRenewed, Lease: &lease})
	return nil
}

func (in Complete) apply(m *move) error {
	// An agent that lost our reply sends the same again, and must not be told that it came too late.
	if r := m.Result; r != nil && m.Lease != nil && m.Lease.Proof == in.Proof && r.Status == in.Status && r.Answer == in.Answer {
		return nil
	}
	if err := m.holds(in.Proof); err != nil {
		return err
	}
	end := Event{Status: in.Status, Answer: in.Answer, By: m.Lease.Agent, Outside: true}
	if in.Status == Failed {
		end.Error = cmp.Or(in.Answer, "the agent "+m.Lease.Agent+" gave up")
	}
	m.finish(end)
	return nil
}

func (m *move) expire() {
	if m.Now.Before(m.Lease.Until) {
		return
	}
	m.emit(Event{Type: TaskReleased, Reason: fmt.Sprintf("the lease of %s ran out", m.Lease.Agent)})
	if m.Expiries > maxExpiries {
		m.finish(Event{Status: Failed, Error: fmt.Sprintf("the task went back to the pool %d times and its lease ran out again", maxExpiries)})
	}
}
