package temporal

import (
	"context"
	"errors"
	"slices"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// origin is where inputs come from.
type origin int

const (
	// scheduled is the end of an activity. Its result tells the workflow, or else Temporal runs it again.
	scheduled origin = iota
	// midCall is a call that prints or asks.
	midCall
	// outside is a request, which may take a place that nobody waits for.
	outside
	// chosen is the queue.
	chosen
)

func (r *Runner) advance(ctx context.Context, id string, from origin, inputs ...machine.Input) (p progress, err error) {
	err = r.open(ctx, id, func(ctx context.Context, t *journal.Task, home string) error {
		p, err = r.commit(ctx, t, home, from, inputs...)
		return err
	})
	return p, err
}

// commit advances a task that the caller holds alone, and sees to it that the workflow hears of it.
func (r *Runner) commit(ctx context.Context, t *journal.Task, home string, from origin, inputs ...machine.Input) (progress, error) {
	handover := store.Handover{Wake: from != scheduled, Room: store.Room{Places: r.agent.Limits.Running, Chosen: from == chosen}}
	// Only its home can tell the gate what a call would touch, such as the page that is open.
	cond := agent.Conditions{Hold: home != "" && home != r.name, Handover: &handover}
	if from >= outside {
		cond.Admit = func() bool {
			room, _ := r.db.HasRoom(ctx, &t.Row, handover.Room) // else it waits in the queue
			return room
		}
	}
	active := t.Row.Phase == store.Active
	done, err := r.agent.Advance(ctx, t, cond, inputs...)
	if err != nil {
		return progress{}, err
	}
	p := progressOf(t, home)
	p.Due = cond.Hold && t.Active
	if done.Queued || active && t.Row.Phase != store.Active {
		r.queue.Wake()
	}
	if done.Wakes {
		// The reply does not wait for Temporal. If this fails, the stored wake-up is sent again.
		go r.wake(store.Wakeup{Task: t.ID, Seq: t.Seq}, p) //nolint:errcheck
	}
	if results := r.interrupt(ctx, t, done.Interrupts); len(results) > 0 {
		if later, err := r.commit(ctx, t, home, from, results...); err == nil { // else the calls count as lost
			p = later
		}
	}
	return p, nil
}

// interrupt tells workers to cut calls short. It returns the results of those that no worker had taken.
func (r *Runner) interrupt(ctx context.Context, t *journal.Task, claims []int) (results []machine.Input) {
	if len(claims) == 0 {
		return nil
	}
	for _, c := range t.InFlight() {
		if slices.Contains(claims, c.Claim) && r.db.TakeCall(ctx, t.Row.N, c.Claim, r.name, false) == nil {
			results = append(results, machine.Result{Ref: c.Ref, Claim: c.Claim, Error: errUnwanted.Error(), Transient: true, NeverBegan: true})
		}
	}
	_ = r.db.Announce(ctx, stopSubject, t.ID) // a call also looks at its task every second
	return results
}

func progressOf(t *journal.Task, home string) progress {
	p := progress{Task: t.ID, Seq: t.Seq, Status: string(t.Status()), Steps: len(t.Steps), Ended: t.Result != nil, Wake: t.Wake(), Home: home}
	if t.Pending != nil {
		p.Steps = len(t.Merged(t.Pending))
	}
	for _, c := range t.InFlight() {
		p.Calls = append(p.Calls, call{c.Claim, c.IsModel()})
	}
	return p
}

// orDeleted ends the workflow of a task that has been erased.
func orDeleted(id string, p progress, err error) (progress, error) {
	if errors.Is(err, store.ErrNotFound) {
		return progress{Task: id, Status: "deleted", Ended: true}, nil
	}
	return p, err
}
