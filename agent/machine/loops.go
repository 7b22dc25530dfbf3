package machine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// The functions with which a model steers its loop. They are not tools.
const (
	ProposePlan   = "propose_plan"
	AskUser       = "ask_user"
	AcceptResult  = "accept_result"
	TaskCompleted = "task_completed"
)

// IsControl reports whether a function's name is one of those above.
func IsControl(name string) bool {
	return name == ProposePlan || name == AskUser || name == AcceptResult || name == TaskCompleted
}

const (
	maxPlannerTurns = 20 // in one round of planning
	maxPlannerCalls = 100
	// stuckAfter equal turns in a row end a loop. The model is told after one fewer.
	stuckAfter = 3
	// longestRound is the most turns that a repeated sequence is looked for in.
	longestRound = 4
)

// runLoop moves a loop on: box is the agent step's call, or nil for the planner.
func (m *move) runLoop(l *Loop, box *Call) {
	turns := l.Turns[l.Round:]
	if len(turns) == 0 {
		m.nextTurn(box)
		return
	}
	t := turns[len(turns)-1]
	busy := t.Status == Running || slices.ContainsFunc(t.Calls, func(c *Call) bool { return c.Status == Running })
	switch {
	case box != nil && m.TimeLeft(box) <= m.Now.Sub(m.Last):
		// The calls inside end by themselves: none is given longer than the box has left.
		if !busy {
			m.giveUp(box, fmt.Sprintf("the agent did not finish within its timeout of %s", m.byID[box.Step].Terms.Timeout))
		}
	case t.Status == Failed:
		m.giveUp(box, t.Error)
	case t.Status != Succeeded:
		m.want(&t.Call)
	case len(t.Calls) == 0 && box == nil:
		m.answer(t.Reply.Text, "")
	case len(t.Calls) == 0 && len(turns) > 1 && len(turns[len(turns)-2].Calls) == 0:
		// Models announce their next move and stop, so the first reply without a call only earns a reminder.
		// The second is no success, whatever it claims: later steps would build on it.
		m.giveUp(box, fmt.Sprintf("the model stopped without calling %s, so the goal may not be met; it said: %.1000s", TaskCompleted, t.Reply.Text))
	case slices.ContainsFunc(t.Calls, func(c *Call) bool { return !c.Status.Ended() }):
		m.runTurn(l, t, box, busy)
	case len(t.Calls) > 0 && l.Repeats(len(l.Turns)) >= stuckAfter:
		m.giveUp(box, fmt.Sprintf("the model called %s %d times with the same result, and was stopped", t.Calls[0].Tool, stuckAfter))
	case box == nil && len(turns) >= maxPlannerTurns:
		m.giveUp(box, fmt.Sprintf("the planner neither answered nor proposed a plan in %d turns; try a simpler request or a stronger model", maxPlannerTurns))
	default:
		m.nextTurn(box)
	}
}

func (m *move) nextTurn(box *Call) {
	c := &Call{Status: Pending}
	if box != nil {
		c.Ref = box.Ref
	}
	c.Turn = m.Turns + 1
	m.want(c)
}

// runTurn starts a turn's calls as a plan's would be: reads together, anything else alone and in order.
func (m *move) runTurn(l *Loop, t *Turn, box *Call, busy bool) {
	limit, name := maxPlannerCalls, "limit"
	if box != nil {
		limit, name = m.byID[box.Step].MaxCalls, "max_calls"
	}
	made := 0
	for _, earlier := range l.Turns[l.Round : len(l.Turns)-1] {
		made += len(earlier.Calls)
	}
	seq, earlier := m.Seq, false
	for i, c := range t.Calls {
		reads := t.Reply.Calls[i].Reads
		switch {
		case c.Status.Ended():
			continue
		case earlier && !reads:
			return
		case made+i > limit || made+i == limit && c.Tool != TaskCompleted:
			if !busy {
				m.giveUp(box, fmt.Sprintf("the model reached its %s of %d calls without finishing", name, limit))
			}
			return
		}
		if m.want(c); m.out.Query != nil || m.Seq != seq || !reads {
			return
		}
		earlier = true
	}
}

// Repeats counts how often in a row a turn, or a short round of turns, made the same calls and saw the same results.
// It counts back from the nth turn.
func (l *Loop) Repeats(n int) (most int) {
	// By the planner's round that the turn was in, so that what the model was told then stays as it was.
	first := 0
	for _, r := range l.Reports {
		if r.After < n {
			first = r.After
		}
	}
	turns := slices.DeleteFunc(slices.Clone(l.Turns[first:n]), func(t *Turn) bool { return len(t.Calls) == 0 })
	for size := 1; size <= longestRound; size++ {
		i := len(turns) - size
		for i > 0 && sameTurn(turns[i-1], turns[i-1+size]) {
			i--
		}
		most = max(most, (len(turns)-max(i, 0))/size)
	}
	return most
}

func sameTurn(x, y *Turn) bool {
	same := func(a, b Value) bool { return a.Hash == b.Hash && bytes.Equal(a.JSON, b.JSON) }
	return slices.EqualFunc(x.Calls, y.Calls, func(a, b *Call) bool {
		// Arguments that came as far as the gate are in one spelling.
		args := a.Args.JSON != nil && same(a.Args, b.Args) || x.Reply.Calls[a.Call-1].Args == y.Reply.Calls[b.Call-1].Args
		return a.Tool == b.Tool && args && a.Error == b.Error && same(a.Output, b.Output)
	})
}

// control carries out a function that steers the loop. The gate's caller has found its arguments valid.
func (m *move) control(c *Call, in Checked) {
	box := m.Call(Ref{Step: c.Step, Item: c.Item})
	switch limit := m.Request.Limits.Revisions; {
	case in.Question != "":
		m.open(Event{Kind: KindQuestion, Ref: c.Ref, Text: in.Question})
	case in.Ending != nil:
		m.end(c, Event{Status: Succeeded})
		m.endLoop(box, *in.Ending)
	case m.Approved != nil && m.Revisions >= limit && !m.ChangeAsked:
		m.finish(Event{Status: Failed, Error: fmt.Sprintf("the goal was not met within the limit of %d revisions (--max-revisions)", limit)})
	default:
		m.end(c, Event{Status: Succeeded})
		m.propose(in.Proposal)
	}
}

func (m *move) endLoop(box *Call, end Ending) {
	switch {
	case box == nil:
		m.answer(end.Text, "")
	case end.Success:
		m.succeed(box, Event{Status: Succeeded, Output: object("summary", end.Text)})
	default:
		m.fail(box, Event{Error: "the agent could not do it: " + end.Text})
	}
}

func (m *move) giveUp(box *Call, why string) {
	switch {
	case box != nil:
		m.fail(box, Event{Error: why})
	case m.Failure != nil:
		m.finish(Event{Status: Failed, Error: m.Failure.blame() + "; and it could not be replanned: " + why})
	case m.Approved != nil && !m.ChangeAsked:
		// Every step succeeded. A review that cannot be had does not take that back.
		m.ask(Conclude, Ref{})
	default:
		m.finish(Event{Status: Failed, Error: why})
	}
}

func object(key, text string) json.RawMessage {
	b, _ := json.Marshal(map[string]string{key: text}) // cannot fail
	return b
}
