package agent

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/internal/wait"
)

// host is the gate and the journal as one running call sees them.
type host struct {
	*gate.Pass
	relay
	agent *Agent
	job   *Job
	usage machine.Usage

	asking   sync.Mutex
	timer    *time.Timer
	deadline time.Time
}

// Print implements tools.Host.
func (h *host) Print(text string) { h.add(machine.StepOutput, text) }

// Model implements planner.Thinker.
func (h *host) Model(ctx context.Context) (*model.Client, error) {
	return h.agent.model(ctx, &h.job.request, false)
}

// Spend implements planner.Thinker.
func (h *host) Spend(u model.Usage) {
	h.usage.Input += u.Input
	h.usage.Output += u.Output
}

// Question implements tools.Host. The answer is read from the journal, as it may be given on another node.
func (h *host) Question(ctx context.Context, text string) (string, error) {
	h.asking.Lock()
	defer h.asking.Unlock()
	if left := time.Until(h.deadline); h.timer.Stop() {
		defer func() {
			h.deadline = time.Now().Add(left)
			h.timer.Reset(left)
		}()
	}
	t, err := journal.Load(ctx, h.agent.DB, h.job.Task)
	if err != nil {
		return "", err
	}
	cursor := h.agent.DB.FollowTask(t.ID, t.Seq)
	defer cursor.Close()
	if err := h.send(machine.Asked{Ref: h.ref, Claim: h.claim, Text: h.mask(text)}); err != nil {
		return "", err
	}
	for {
		entries, err := cursor.Read(ctx)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			for line := range bytes.Lines(entry.Events) {
				e, err := t.Decode(ctx, line)
				switch {
				case err != nil:
					return "", err
				case e.Seq <= t.Seq || e.Type != machine.DecisionClosed || e.Ref != h.ref:
				case e.Choice == machine.Withdrawn:
					return "", errors.New("the question was withdrawn")
				default:
					return e.Text, nil
				}
			}
		}
		if len(entries) == 0 && !wait.For(ctx, cursor.Wake()) {
			return "", ctx.Err()
		}
	}
}
