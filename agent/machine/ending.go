package machine

import (
	"fmt"
	"slices"
)

func (in Cancel) apply(m *move) error {
	m.stop(Event{Status: Cancelled, By: in.By})
	return nil
}

func (in Fail) apply(m *move) error {
	m.stop(Event{Status: Failed, Error: in.Error})
	return nil
}

func (in Concluded) apply(m *move) error {
	if in.Error != "" {
		m.finish(Event{Status: Failed, Error: in.Error})
	} else {
		m.answer(in.Answer, in.Reason)
	}
	return nil
}

// answer ends the task with an answer. What the answer says has no bearing on the status.
func (m *move) answer(text, reason string) {
	end := Event{Status: Succeeded, Answer: text, Reason: reason}
	switch {
	case m.Failure != nil:
		end.Status, end.Error = Failed, m.Failure.blame()
	case m.Outdated != "" && m.Approved != nil:
		end.Status, end.Error = Failed, m.Outdated+", and no plan was approved in its place"
	}
	m.finish(end)
}

func (st *Step) blame() string { return fmt.Sprintf("step %s failed: %s", st.ID, st.Error) }

// stop ends the task early, once the calls in flight have been interrupted and have returned.
func (m *move) stop(end Event) {
	if m.Result != nil || m.Stopping != nil {
		return
	}
	m.withdrawDecisions(end.By)
	if len(m.inFlight) == 0 {
		m.finish(end)
		return
	}
	end.Type = TaskStopping
	m.emit(end)
	for _, c := range m.inFlight {
		m.out.Effects = append(m.out.Effects, Effect{Ref: c.Ref, Claim: c.Claim, Interrupt: true})
	}
}

// finish accounts for every step that has not ended, and ends the task.
func (m *move) finish(end Event) {
	why := "the task was cancelled"
	switch {
	case end.Status == Succeeded:
		why = "it runs on the routine's schedule"
	case end.Status == Failed && m.Failure != nil:
		why = fmt.Sprintf("step %s failed", m.Failure.ID)
	case end.Status == Failed:
		why = end.Error
	}
	for _, st := range m.Steps[m.first:] {
		if st.Status.Ended() {
			continue
		}
		if st.Expanded && st.first == len(st.Calls) && (st.Mode != "" || st.Count(Cancelled) == 0) {
			m.finishItems(st) // the stop came too late to matter to it
			continue
		}
		e := Event{Type: StepFinished, Ref: Ref{Step: st.ID}, Status: Cancelled, Reason: "stopped because " + why}
		if st.Status == Pending {
			e.Reason = "not run because " + why
			if end.Status != Cancelled {
				e.Status = Skipped
			}
		}
		e.MayHaveHappened = st.MayHaveHappened || slices.ContainsFunc(st.Calls, (*Call).unsure)
		m.emit(e)
	}
	end.Type = TaskFinished
	m.emit(end)
}

// unsure reports whether the call, or one in its loop, may have happened.
func (c *Call) unsure() bool {
	return c.MayHaveHappened || c.Loop != nil && slices.ContainsFunc(c.Loop.Turns, func(t *Turn) bool {
		return slices.ContainsFunc(t.Calls, (*Call).unsure)
	})
}
