package agent

import (
	"context"
	_ "embed"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions"
	"errand/tools"
)

const taskToolName = "task_create"

//go:embed task_create.md
var taskDoc string

type taskIn struct {
	Goal      string   `json:"goal"`
	Priority  int      `json:"priority,omitempty" jsonschema:"1 is highest; default 3"`
	BlockedBy []string `json:"blocked_by,omitempty" jsonschema:"ids of tasks to wait for"`
}

type taskOut struct {
	ID string `json:"id"`
}

// heir is what a child task inherits: its parent's owner, what is private and the remaining limits. Never approval.
func heir(t *journal.Task) machine.Request {
	r := &t.Request
	return machine.Request{
		Workspace: r.Workspace, Zone: r.Zone, Model: r.Model, DiscoveredFrom: t.ID, Private: t.Private, Outside: t.Outside,
		Limits: machine.Limits{Tokens: max(r.Limits.Tokens-t.Usage.Total(), 1), Time: max(r.Limits.Time-t.Used, time.Millisecond)},
	}
}

func (a *Agent) taskTool() *tools.Tool {
	return tools.Define(tools.Spec[taskIn, taskOut]{
		Info: tools.Info{Name: taskToolName, Version: 1, Description: taskDoc, Effect: tools.Idempotent},
		Refine: func(s *jsonschema.Schema) {
			s.Properties["priority"].Minimum, s.Properties["priority"].Maximum = new(1.0), new(float64(LowestPriority))
		},
		Assess: func(context.Context, *tools.Env, taskIn) (tools.Assessment, error) {
			return tools.Assessment{Irreversible: "the new task stays, though it can be cancelled"}, nil
		},
		Run: func(ctx context.Context, call *tools.Call, in taskIn) (taskOut, error) {
			job := call.Host.(*host).job
			ask := Ask{Request: job.heir, Who: permissions.Who{User: job.request.User, Token: job.request.Token}, Goal: in.Goal, Key: call.Key}
			ask.Priority, ask.BlockedBy = in.Priority, in.BlockedBy
			id, err := a.Submit(ctx, ask)
			return taskOut{id}, err
		},
	})
}
