package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/machine"
	"errand/permissions/accounts"
)

const defaultLease, maxLease = 5 * time.Minute, 24 * time.Hour

// Leased is the part of a request that asks for a lease.
type Leased struct {
	Lease duration `json:"lease,omitempty" doc:"From now. The default is 5m and the most 24h"`
}

func (l Leased) length() (time.Duration, error) {
	length := cmp.Or(l.Lease.Duration, defaultLease)
	if length > maxLease {
		return 0, accounts.Invalid("a lease of %s is past the limit of %s; take a shorter one and renew it", length, maxLease)
	}
	return length, nil
}

type claimed struct {
	Status int
	Body   *agent.Task
}

// poolRoutes lets outside agents take claimable tasks.
func poolRoutes(api huma.API, a *agent.Agent) {
	handle(api, "POST /api/workspaces/{name}/claim", "Claim a task", func(ctx context.Context, in *struct {
		ByName
		Body struct {
			Agent string `json:"agent" minLength:"1" maxLength:"200"`
			Leased
		}
	}) (*claimed, error) {
		lease, err := in.Body.length()
		if err != nil {
			return nil, err
		}
		id, claim, err := a.Claim(ctx, caller(ctx).Name, in.Name, in.Body.Agent, lease)
		if err == nil && id == "" {
			return &claimed{Status: http.StatusNoContent}, nil
		}
		task, err := showMade(ctx, a, id, err)
		if err != nil {
			return nil, err
		}
		task.Body.Claim = claim
		return &claimed{http.StatusOK, &task.Body}, nil
	}, func(op *huma.Operation) {
		op.Responses = map[string]*huma.Response{"204": {Description: "No task is ready"}}
	})

	handle(api, "POST /api/tasks/{id}/renew", "Renew a claim", func(ctx context.Context, in *struct {
		ByID
		Body struct {
			Claim string `json:"claim"`
			Leased
		}
	}) (*reply[agent.Task], error) {
		lease, err := in.Body.length()
		if err == nil {
			err = a.Renew(ctx, caller(ctx).Name, in.ID, in.Body.Claim, lease)
		}
		return showMade(ctx, a, in.ID, err)
	})

	handle(api, "POST /api/tasks/{id}/complete", "Complete a claimed task", func(ctx context.Context, in *struct {
		ByID
		Body struct {
			Claim  string         `json:"claim"`
			Status machine.Status `json:"status,omitempty" enum:"succeeded,failed" default:"succeeded"`
			Answer string         `json:"answer,omitempty"`
		}
	}) (*reply[agent.Task], error) {
		return showMade(ctx, a, in.ID, a.Complete(ctx, caller(ctx).Name, in.ID, in.Body.Claim, in.Body.Status, in.Body.Answer))
	})
}
