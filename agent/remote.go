package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
	"errand/tools"
)

func (v *advance) handOver(h store.Handover) {
	for _, e := range v.out.Effects {
		if !e.Interrupt {
			h.Calls = append(h.Calls, e.Claim)
		}
	}
	h.Starts, v.commit.Handover = v.starts, &h
}

// JobOf prepares a call in flight whose start another process may have committed. A pass cannot travel,
// so the call goes through the gate again, and must come out as it was journalled.
func (a *Agent) JobOf(ctx context.Context, t *journal.Task, c *machine.Call) *Job {
	effect := machine.Effect{Ref: c.Ref, Claim: c.Claim}
	if c.IsModel() {
		return a.job(ctx, t, effect, nil)
	}
	defer clear(t.Blobs)
	checked, pass := a.Gate.Check(ctx, t, c)
	j := a.job(ctx, t, effect, pass)
	if pass == nil {
		j.err = errors.New(cmp.Or(checked.Error, checked.Outdated, checked.Skip))
	} else if stops := slices.DeleteFunc(checked.Stops, t.Allowance(c)); len(stops) > 0 {
		j.err = tools.NeverBegan(&gate.StopError{Stops: stops})
	} else if err := unchanged(ctx, t, c, checked); err != nil {
		j.err = tools.NeverBegan(err)
	}
	return j
}

func unchanged(ctx context.Context, t *journal.Task, c *machine.Call, checked machine.Checked) error {
	was, err := t.Whole(ctx, c.Args)
	is, _ := t.Whole(ctx, checked.Args) // is in memory
	if err == nil && (!sameJSON(was, is) || c.Effect != checked.Effect) {
		err = errors.New("the call changed on its way to a worker; all nodes need the same release and settings")
	}
	return err
}

// Keeps reports whether the call leaves state in the process that makes it.
func (j *Job) Keeps() bool { return j.pass != nil && j.pass.Tool.Keeps }

func (j *Job) begin() error {
	if j.Begin == nil {
		return nil
	}
	if err := j.Begin(); err != nil {
		return tools.NeverBegan(err)
	}
	return nil
}

func (q *Queue) recount(ctx context.Context) error {
	if !q.Shared {
		return nil
	}
	shares, err := q.agent.DB.Shares(ctx)
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.running)
	clear(q.served)
	q.total = 0
	for _, s := range shares {
		q.running[s.Owner], q.served[s.Owner] = s.Running, s.Turn
		q.total, q.round = q.total+s.Running, max(q.round, s.Turn)
	}
	return nil
}
