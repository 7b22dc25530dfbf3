package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/agent/machine"
)

// Trajectory is a task as a list of moves, for study or training.
type Trajectory struct {
	ID            string         `json:"id"`
	Goal          string         `json:"goal"`
	Outcome       machine.Status `json:"outcome"`
	FailureReason string         `json:"failure_reason"`
	Answer        string         `json:"answer"`
	DurationMS    int64          `json:"duration_ms"`
	Usage         machine.Usage  `json:"usage"`
	Steps         []Move         `json:"steps"`
}

// Move is one action, with the thought before it and the observation after.
type Move struct {
	machine.Ref
	Thought     string          `json:"thought"`
	Action      string          `json:"action" doc:"A tool, a function that steers the loop, answer, or model for a turn that got no reply"`
	Input       json.RawMessage `json:"input"`
	Observation json.RawMessage `json:"observation"`
	Outcome     machine.Status  `json:"outcome"`
	Error       string          `json:"error,omitempty"`
	DurationMS  int64           `json:"duration_ms"`
	ThoughtMS   int64           `json:"thought_ms" doc:"How long the model took to choose it"`

	order int
}

// Trajectory lists a task's moves in the order in which they began. Inputs and observations are whole.
func (a *Agent) Trajectory(ctx context.Context, t *journal.Task) (Trajectory, error) {
	out := Trajectory{ID: t.ID, Goal: t.Goal, Outcome: t.Status(), DurationMS: t.Last.Sub(t.Created).Milliseconds(), Usage: t.Usage, Steps: []Move{}}
	if t.Result != nil {
		out.FailureReason, out.Answer = t.Result.Error, t.Result.Answer
	}
	for turn := range t.AllTurns() {
		if turn.Reply == nil {
			if turn.Status == machine.Failed {
				out.Steps = append(out.Steps, Move{Ref: turn.Ref, Action: "model", Outcome: turn.Status, Error: turn.Error, ThoughtMS: took(&turn.Call), order: turn.Claim})
			}
			continue
		}
		thought := strings.TrimSpace(turn.Reply.Reasoning + "\n" + turn.Reply.Text)
		if len(turn.Calls) == 0 {
			text, _ := journal.Marshal(turn.Reply.Text) // a string
			out.Steps = append(out.Steps, Move{Ref: turn.Ref, Thought: turn.Reply.Reasoning, Action: "answer", Input: text, Outcome: turn.Status, ThoughtMS: took(&turn.Call), order: turn.Claim})
		}
		for i, c := range turn.Calls {
			move, err := moveOf(ctx, t, c)
			if err != nil {
				return out, err
			}
			if move.Input = []byte(turn.Reply.Calls[i].Args); !json.Valid(move.Input) {
				move.Input, _ = journal.Marshal(turn.Reply.Calls[i].Args)
			}
			if move.order = turn.Claim; i == 0 {
				move.Thought, move.ThoughtMS = thought, took(&turn.Call)
			}
			out.Steps = append(out.Steps, move)
		}
	}
	for _, c := range stepCalls(t) {
		move, err := moveOf(ctx, t, c)
		if err != nil {
			return out, err
		}
		out.Steps = append(out.Steps, move)
	}
	slices.SortStableFunc(out.Steps, func(a, b Move) int { return cmp.Compare(a.order, b.order) })
	return out, nil
}

// stepCalls lists the steps' calls that came as far as the gate.
func stepCalls(t *journal.Task) (calls []*machine.Call) {
	for _, st := range t.Every {
		for _, c := range st.Calls {
			if c.Tool != "" {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// allCalls also lists those that models made.
func allCalls(t *journal.Task) []*machine.Call {
	calls := stepCalls(t)
	for turn := range t.AllTurns() {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

func moveOf(ctx context.Context, t *journal.Task, c *machine.Call) (move Move, err error) {
	move = Move{Ref: c.Ref, Action: c.Tool, Outcome: c.Status, Error: c.Error, DurationMS: took(c), order: c.Seen}
	if move.Input, err = t.Whole(ctx, c.Args); err == nil {
		move.Observation, err = t.Whole(ctx, c.Output)
	}
	return move, err
}

func took(c *machine.Call) int64 {
	if c.Started.IsZero() || c.Ended.IsZero() {
		return 0
	}
	return c.Ended.Sub(c.Started).Milliseconds()
}
