package machine

import (
	"fmt"
	"slices"
	"strings"

	"errand/agent/plan"
	"errand/tools"
)

// runSteps moves the first step that can move. A write waits for all earlier steps, and a read for earlier writes.
func (m *move) runSteps() {
	seq, earlier, earlierWrite, underWay := m.Seq, false, false, false
	for _, st := range m.Steps[m.first:] {
		if st.Status.Ended() {
			continue
		}
		writes := st.Effect.Writes()
		held := writes && earlier || st.Effect == tools.Read && earlierWrite || m.Outdated != "" && st.Status == Pending
		if !held && !slices.ContainsFunc(st.after, func(dep *Step) bool { return !dep.Status.Ended() }) {
			if m.runStep(st); m.out.Query != nil || m.Seq != seq {
				return
			}
		}
		earlier, earlierWrite, underWay = true, earlierWrite || writes, underWay || st.Status == Running
	}
	if m.Outdated != "" && !underWay {
		m.ask(Reopen, Ref{})
	}
}

func (m *move) runStep(st *Step) {
	if st.ForEach != nil && !st.Expanded {
		if st.Calls[0].Status == Pending {
			m.ask(Expand, Ref{Step: st.ID})
		}
		return
	}
	if st.first == len(st.Calls) {
		m.finishItems(st)
		return
	}
	seq, room := m.Seq, maxParallel
	if st.Effect.Writes() {
		room = 1
	}
	for _, c := range st.Calls[st.first:] {
		if c.Status.Ended() {
			continue
		}
		if c.Status == Running && c.Loop != nil {
			m.runLoop(c.Loop, c)
		} else {
			m.want(c)
		}
		if room--; room == 0 || m.out.Query != nil || m.Seq != seq {
			return
		}
	}
}

func (in Expanded) apply(m *move) error {
	ref := Ref{Step: in.Step}
	switch {
	case in.Error != "":
		m.fail(m.Call(ref), Event{Error: in.Error, Private: in.Private})
	case in.Skip != "":
		m.end(m.Call(ref), Event{Status: Skipped, Reason: in.Skip, Private: in.Private})
	default:
		e := Event{Type: StepExpanded, Ref: ref, Items: in.Count, LeftOut: in.LeftOut, Private: in.Private}
		e.setOutput(in.Items)
		m.emit(e)
	}
	return nil
}

// finishItems ends a for_each, counting the items that are missing from its output.
func (m *move) finishItems(st *Step) {
	e := Event{Type: StepFinished, Ref: Ref{Step: st.ID}, Status: Succeeded}
	total, succeeded, failed, skipped := len(st.Calls), st.Count(Succeeded), st.Count(Failed), st.Count(Skipped)
	var notes []string
	count := func(n int, format string, args ...any) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf("%d of %d items ", n, total+st.LeftOut)+fmt.Sprintf(format, args...))
		}
	}
	first := ""
	if i := slices.IndexFunc(st.Calls, func(c *Call) bool { return c.Status == Failed }); i >= 0 {
		first = fmt.Sprintf("item %d: %s", i+1, st.Calls[i].Error)
	}
	count(st.LeftOut, "left out by max_items")
	count(skipped, "skipped by if")
	count(failed, "failed (%s)", first)
	count(total-succeeded-failed-skipped, "not run")
	e.Reason = strings.Join(notes, "; ")
	switch {
	case st.Mode != "":
		e.Status, e.OnError, e.Error = Failed, st.Mode, st.Error
	case st.first < total:
		e.Status, e.OnError, e.Error = Failed, m.Failure.Mode, fmt.Sprintf("stopped part way because step %s failed", m.Failure.ID)
	case failed > 0 && succeeded == 0:
		e.Status, e.OnError, e.Error = Failed, m.lastResort(), "every item failed; "+first
	}
	m.emit(e)
}

// onError is how a failed call of the step is handled.
func (s *State) onError(st *Step) string {
	switch {
	case s.Request.Routine != "" && (st.OnError == "" || st.OnError == plan.Replan):
		return plan.Fail
	case st.OnError != "":
		return st.OnError
	case s.Loop != nil:
		return plan.Replan
	}
	return plan.Ask
}

// lastResort handles a failure that can be neither skipped nor put to a person.
func (s *State) lastResort() string {
	if s.Loop != nil {
		return plan.Replan
	}
	return plan.Fail
}

// recover follows a failed step: when no call is in flight, the planner may revise, or the task fails.
func (m *move) recover() {
	if m.withdrawDecisions(""); len(m.inFlight) > 0 {
		return
	}
	// Finished items stay, so a for_each that has any must end rather than be replaced.
	for _, st := range m.Steps[m.first:] {
		if !st.Status.Ended() && st.Expanded && (st.Mode != "" || st.Count(Succeeded) > 0) {
			m.finishItems(st)
			return
		}
	}
	switch {
	case m.Failure.Mode == plan.Fail:
		m.finish(Event{Status: Failed, Error: m.Failure.blame()})
	case m.Revisions >= m.Request.Limits.Revisions:
		m.finish(Event{Status: Failed, Error: fmt.Sprintf("%s (the limit of %d revisions is reached)", m.Failure.blame(), m.Request.Limits.Revisions)})
	default:
		m.emit(Event{Type: ReviewStarted})
	}
}
