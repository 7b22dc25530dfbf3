package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/store"
)

// NewTask asks for a task. It needs a goal or a plan.
type NewTask struct {
	Goal           string         `json:"goal,omitempty"`
	Plan           rawPlan        `json:"plan,omitempty"`
	Inputs         rawObject      `json:"inputs,omitempty"`
	Approve        *store.Approve `json:"approve,omitempty" doc:"Approval in advance. If left out, the user's own default"`
	Conversation   string         `json:"conversation,omitempty" doc:"If left out, the task starts one"`
	Workspace      string         `json:"workspace,omitempty"`
	Attachments    []string       `json:"attachments,omitempty" maxItems:"100" doc:"Paths in the workspace"`
	Model          string         `json:"model,omitempty" maxLength:"200"`
	Priority       int            `json:"priority,omitempty" minimum:"1" maximum:"9" doc:"1 is highest; the default is 3"`
	BlockedBy      []string       `json:"blocked_by,omitempty"`
	DiscoveredFrom string         `json:"discovered_from,omitempty"`
	Claimable      bool           `json:"claimable,omitempty" doc:"For an outside agent to do"`
	Limits         TaskLimits     `json:"limits,omitempty"`
}

// TaskLimits can only lower the server's.
type TaskLimits struct {
	Tokens int      `json:"tokens,omitempty" minimum:"1"`
	Time   duration `json:"time,omitempty"`
}

// approval is what the caller approves in advance. A user's default is not lent to a token that may not approve.
func (c *Caller) approval(given *store.Approve) (machine.Approve, error) {
	switch {
	case given == nil && c.Credential.CanApprove:
		return machine.Approve(c.Approve), nil
	case given == nil || *given == store.ApproveNone:
		return machine.ApproveNone, nil
	}
	return machine.Approve(*given), c.NeedApprover()
}

func (c *Caller) ask(in *NewTask) (ask agent.Ask, err error) {
	ask = agent.Ask{Who: c.Who(), Goal: in.Goal, Request: machine.Request{
		Conversation: in.Conversation, Workspace: in.Workspace, Attachments: in.Attachments, Model: in.Model, Priority: in.Priority,
		BlockedBy: in.BlockedBy, DiscoveredFrom: in.DiscoveredFrom, Claimable: in.Claimable, Traceparent: c.traceparent,
		Limits: machine.Limits{Tokens: in.Limits.Tokens, Time: in.Limits.Time.Duration},
	}}
	if ask.Approve, err = c.approval(in.Approve); err == nil {
		ask.Inputs, err = in.Inputs.fields()
	}
	if err == nil {
		ask.Plan, err = in.Plan.decode()
	}
	return ask, err
}

func diagnose(ctx context.Context, a *agent.Agent, ask agent.Ask, raw rawPlan, err error) error {
	return raw.diagnose(err, func(p *plan.Plan) error {
		ask.Plan = p
		_, err := a.Check(ctx, ask)
		return err
	})
}

type submission struct {
	Accept  string `header:"Accept" doc:"With text/event-stream, the reply is the task's stream"`
	Key     string `header:"Idempotency-Key" maxLength:"255" doc:"The same request with the same key gives the same task"`
	Body    NewTask
	RawBody []byte
}

// CheckedPlan is a valid plan's hash, and what each of its steps would do.
type CheckedPlan struct {
	PlanHash string          `json:"plan_hash"`
	Terms    []machine.Terms `json:"terms"`
}

func (s *Server) submitRoutes(a *agent.Agent) {
	handle(s.api, "POST /api/tasks", "Create a task", func(ctx context.Context, in *submission) (*huma.StreamResponse, error) {
		ask, err := caller(ctx).ask(&in.Body)
		if err != nil {
			return nil, diagnose(ctx, a, ask, in.Body.Plan, err)
		}
		if in.Key != "" {
			// The prefix keeps clients from the keys that routines and tools use.
			ask.Key, ask.KeyHash = "api/"+in.Key, journal.Hash(in.RawBody)
		}
		if strings.Contains(in.Accept, eventStream) {
			return s.submitAndFollow(ctx, a, ask)
		}
		id, err := a.Submit(ctx, ask)
		task, err := showMade(ctx, a, id, err)
		return &huma.StreamResponse{Body: func(c huma.Context) {
			c.SetHeader("Location", "/api/tasks/"+id)
			_ = humaecho.UnwrapV4(c).JSON(http.StatusCreated, task.Body) // fails only if the client has gone
		}}, err
	}, created, func(op *huma.Operation) {
		content := s.eventContent()
		content["application/json"] = jsonOf[agent.Task](s.api)
		op.Responses = map[string]*huma.Response{"201": {Description: "The task, or its stream", Content: content}}
	})
	// RawBody is only hashed, and is no second way to send a task.
	delete(s.api.OpenAPI().Paths["/api/tasks"].Post.RequestBody.Content, "application/octet-stream")

	handle(s.api, "POST /api/plans/check", "Check a plan", func(ctx context.Context, in *struct {
		Body struct {
			Plan      rawPlan   `json:"plan"`
			Inputs    rawObject `json:"inputs,omitempty"`
			Workspace string    `json:"workspace,omitempty"`
		}
	}) (*reply[CheckedPlan], error) {
		ask, err := caller(ctx).ask(&NewTask{Plan: in.Body.Plan, Inputs: in.Body.Inputs, Workspace: in.Body.Workspace})
		if err != nil {
			return nil, diagnose(ctx, a, ask, in.Body.Plan, err)
		}
		proposal, err := a.Check(ctx, ask)
		if err != nil {
			return nil, err
		}
		return respond(CheckedPlan{proposal.Hash, proposal.Terms}, nil)
	})

	handle(s.api, "POST /api/tasks/{id}/undo", "Undo a task", func(ctx context.Context, in *struct {
		ByID
		Body *struct {
			Approve *store.Approve `json:"approve,omitempty"`
		}
	}) (*reply[agent.Task], error) {
		var given NewTask
		if in.Body != nil {
			given.Approve = in.Body.Approve
		}
		ask, err := caller(ctx).ask(&given)
		if err != nil {
			return nil, err
		}
		id, err := a.Revert(ctx, in.ID, ask)
		return showMade(ctx, a, id, err)
	}, created)
}

func (s *Server) submitAndFollow(ctx context.Context, a *agent.Agent, ask agent.Ask) (*huma.StreamResponse, error) {
	if err := s.roomForStream(); err != nil {
		return nil, err
	}
	// Following first means that the events come from memory, with no read of the database.
	ask.ID = agent.NewID()
	cursor := a.DB.FollowNewTask(ask.ID)
	id, err := a.Submit(ctx, ask)
	if id != ask.ID || err != nil {
		if cursor.Close(); err != nil {
			return nil, err
		}
		cursor = a.DB.FollowTask(id, 0)
	}
	return &huma.StreamResponse{Body: func(c huma.Context) {
		c.SetHeader("Location", "/api/tasks/"+id)
		s.stream(humaecho.UnwrapV4(c), http.StatusCreated, cursor, nil, taskStream{}.frames)
	}}, nil
}
