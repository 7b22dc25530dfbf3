package server

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions/accounts"
	"errand/store"
)

// maxWait bounds how long one request is held.
const maxWait = 5 * time.Minute

// ByID is the input of an operation on one task, decision, conversation or routine.
type ByID struct {
	ID string `path:"id"`
}

// Newest is the input that chooses a page of tasks, or of things that belong to them, newest first.
type Newest struct {
	Cursor string `query:"cursor" doc:"The previous page's next"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// rows returns one page of the tasks that a filter chooses, and the cursor of the next.
func (p Newest) rows(ctx context.Context, db *store.DB, filter store.TaskFilter) (rows []store.Task, next string, err error) {
	filter.Token = agent.Confined(ctx)
	if filter.Limit = p.Limit + 1; p.Cursor != "" {
		if filter.Before, err = strconv.ParseInt(p.Cursor, 10, 64); err != nil || filter.Before < 1 {
			return nil, "", accounts.Invalid("the cursor %q is not the next of an earlier page", p.Cursor)
		}
	}
	if rows, err = db.Tasks(ctx, filter); len(rows) > p.Limit {
		rows, next = rows[:p.Limit], strconv.FormatInt(rows[p.Limit-1].N, 10)
	}
	return rows, next, err
}

// eachTask folds tasks one at a time. It passes over those that were deleted since they were listed.
func eachTask(ctx context.Context, db *store.DB, rows []store.Task, use func(*journal.Task) error) error {
	for _, row := range rows {
		t := journal.New(db, row)
		err := t.CatchUp(ctx)
		if err == nil {
			err = use(t)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

// listOf replies with what describe says of each task on a page.
func listOf[T any](ctx context.Context, db *store.DB, page Newest, filter store.TaskFilter, describe func(*journal.Task) ([]T, error)) (*reply[List[T]], error) {
	rows, next, err := page.rows(ctx, db, filter)
	if err != nil {
		return nil, err
	}
	var items []T
	err = eachTask(ctx, db, rows, func(t *journal.Task) error {
		described, err := describe(t)
		if err == nil {
			items = append(items, described...)
		}
		return err
	})
	return list(items, next), err
}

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
			err = a.Await(waiting, t, func() bool { return t.Result != nil || t.Status() == machine.Waiting })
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
