package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// poolPage is more than the claims that can be under way at once without any waiting for another.
const poolPage = 64

// Claim leases the best ready task of a workspace's pool to an outside agent. With none ready, id is "".
func (a *Agent) Claim(ctx context.Context, user, workspace, name string, lease time.Duration) (id, claim string, err error) {
	w, err := a.Gate.Policy.Accounts.View().Resolve(user, workspace)
	if err != nil {
		return "", "", err
	}
	if a.isViewer(user) {
		return "", "", forbidden("a viewer cannot claim tasks")
	}
	claim = rand.Text()
	for {
		ids, err := a.DB.PoolTasks(ctx, w.Name, poolPage)
		if err != nil || len(ids) == 0 {
			return "", "", err
		}
		for i, id := range ids {
			// A lease for an agent that has hung up would only use up one of the task's returns.
			if err := ctx.Err(); err != nil {
				return "", "", err
			}
			// The machine decides who wins. This only spares racing agents from all queueing for the same task.
			if _, taken := a.claiming.LoadOrStore(id, nil); taken && i < len(ids)-1 {
				continue
			}
			err := a.Runner.Send(ctx, id, machine.Claim{Lease: machine.Lease{Agent: name, User: user, Until: until(lease), Proof: proof(claim)}})
			a.claiming.Delete(id)
			if !errors.Is(err, machine.ErrTooLate) && !errors.Is(err, store.ErrNotFound) {
				return id, claim, err
			}
		}
	}
}

// Renew extends a claim's lease from now.
func (a *Agent) Renew(ctx context.Context, user, id, claim string, lease time.Duration) error {
	return a.sendVisible(ctx, user, id, machine.Renew{Proof: proof(claim), Until: until(lease)})
}

// Complete ends a claimed task as succeeded or failed.
func (a *Agent) Complete(ctx context.Context, user, id, claim string, status machine.Status, answer string) error {
	return a.sendVisible(ctx, user, id, machine.Complete{Proof: proof(claim), Status: status, Answer: answer})
}

func (a *Agent) sendVisible(ctx context.Context, user, id string, in machine.Input) error {
	if _, err := a.Visible(ctx, user, id); err != nil {
		return err
	}
	return a.Runner.Send(ctx, id, in)
}

func proof(claim string) string { return journal.Hash([]byte(claim)) }

func until(lease time.Duration) time.Time {
	return time.Now().Add(lease).UTC().Truncate(time.Millisecond)
}
