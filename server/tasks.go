package server

import (
	"context"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/store"
)

// maxWait bounds how long one request is held.
const maxWait = 5 * time.Minute

// TaskQuery is the input that chooses among the caller's tasks.
type TaskQuery struct {
	Status       string `query:"status" enum:"queued,planning,waiting,running,succeeded,failed,cancelled"`
	Conversation string `query:"conversation"`
	Routine      string `query:"routine"`
	Workspace    string `query:"workspace" doc:"Also brings in other members' claimable tasks there"`
	Q            string `query:"q" maxLength:"500" doc:"Words to find in goals and answers"`
}

func (q *TaskQuery) filter(c *Caller) (store.TaskFilter, error) {
	filter := store.TaskFilter{Owner: c.Name, Status: q.Status, Conversation: q.Conversation, Routine: q.Routine, Words: q.Q, Pool: true}
	if q.Workspace != "" {
		w, err := c.Workspace(q.Workspace)
		if err != nil {
			return filter, err
		}
		filter.Workspace = w.Name
	}
	return filter, nil
}

func show(ctx context.Context, a *agent.Agent, t *journal.Task) (agent.Task, error) {
	v, err := a.View(ctx, t)
	if v.Answer != "" {
		v.AnswerHTML = renderMarkdown(v.Answer, a.Vouched(ctx, t))
	}
	return v, err
}

func taskRoutes(api huma.API, a *agent.Agent) {
	handle(api, "GET /api/tasks", "List tasks", func(ctx context.Context, in *struct {
		TaskQuery
		Newest
	}) (*reply[List[agent.Task]], error) {
		filter, err := in.filter(caller(ctx))
		if err != nil {
			return nil, err
		}
		return listOf(ctx, a.DB, in.Newest, filter, func(t *journal.Task) ([]agent.Task, error) {
			v, err := show(ctx, a, t)
			return []agent.Task{v}, err
		})
	})

	handle(api, "GET /api/tasks/{id}", "Get a task", func(ctx context.Context, in *struct {
		ByID
		Wait duration `query:"wait" doc:"Holds the reply until the task is waiting or has ended, for at most this long and 5 minutes"`
	}) (*reply[agent.Task], error) {
		t, err := a.Open(ctx, caller(ctx).Name, in.ID)
		if err == nil && in.Wait.Duration > 0 {
			waiting, stop := context.WithTimeout(ctx, min(in.Wait.Duration, maxWait))
			defer stop()
			err = a.Await(waiting, t, func() bool { return settled(t) })
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		return respond(show(ctx, a, t))
	})

	handle(api, "PATCH /api/tasks/{id}", "Change a queued task", func(ctx context.Context, in *struct {
		ByID
		Body struct {
			Priority  *int      `json:"priority,omitempty" minimum:"1" maximum:"9"`
			BlockedBy *[]string `json:"blocked_by,omitempty"`
		}
	}) (*reply[agent.Task], error) {
		return showMade(ctx, a, in.ID, a.Amend(ctx, caller(ctx).Name, in.ID, in.Body.Priority, in.Body.BlockedBy))
	})

	handle(api, "POST /api/tasks/{id}/cancel", "Cancel a task", func(ctx context.Context, in *ByID) (*reply[agent.Task], error) {
		t, err := a.Cancel(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		return respond(show(ctx, a, t))
	})

	handle(api, "DELETE /api/tasks/{id}", "Erase an ended task", func(ctx context.Context, in *ByID) (*none, error) {
		return nil, a.Delete(ctx, caller(ctx).Name, in.ID)
	})
}

// settled reports whether a task has ended or needs a person.
func settled(t *journal.Task) bool { return t.Result != nil || len(t.Decisions) > 0 }

// showMade replies with a task that was just made or changed, unless that failed.
func showMade(ctx context.Context, a *agent.Agent, id string, err error) (*reply[agent.Task], error) {
	if err != nil {
		return nil, err
	}
	t, err := a.Open(ctx, caller(ctx).Name, id)
	if err != nil {
		return nil, err
	}
	return respond(show(ctx, a, t))
}
