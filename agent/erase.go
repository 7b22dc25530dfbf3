package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
)

// TaskDeleted is the type of the event that tells an owner's stream of an erased task. It belongs to no journal.
const TaskDeleted = "task.deleted"

// Delete erases an ended task: its events, its outputs and what undo kept for it. Its entry in the audit list stays.
func (a *Agent) Delete(ctx context.Context, user, id string) error {
	row, err := a.Own(ctx, user, id)
	if err != nil {
		return err
	}
	if row.Phase != store.Ended {
		return tooLate("task %s is %s; cancel it first", id, row.Status)
	}
	if err := a.retitle(ctx, row); err != nil {
		return err
	}
	e := eraser{Agent: a}
	err = e.erase(ctx, row)
	return errors.Join(err, e.finish(ctx))
}

// retitle takes a task's words out of its conversation's title, which its other tasks carry too.
func (a *Agent) retitle(ctx context.Context, row store.Task) error {
	own, err := a.DB.Goal(ctx, row.N)
	if err != nil || titleOf(own) != row.Title {
		return err
	}
	other, err := a.DB.OtherGoal(ctx, row)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err == nil {
		err = a.DB.RenameConversation(ctx, row.Owner, row.Conversation, titleOf(other))
	}
	if err != nil {
		return err
	}
	return a.DB.IndexTasks(ctx)
}

// eraser erases tasks. What they leave on disk goes once, at its finish, as finding that reads all that undo keeps.
type eraser struct {
	*Agent
	wrote bool
}

func (e *eraser) finish(ctx context.Context) (err error) {
	if e.wrote {
		err = e.Undo.Sweep(context.WithoutCancel(ctx))
	}
	return errors.Join(err, e.DB.Scrub(ctx))
}

func (e *eraser) erase(ctx context.Context, row store.Task) error {
	t := journal.New(e.DB, row)
	if err := t.CatchUp(ctx); err != nil {
		return err
	}
	entry := auditOf(t)
	entry.Erased = true
	audit, _ := journal.Marshal(entry) // only text, numbers and times
	note, err := journal.Blobs{}.Encode([]machine.Event{{Task: row.ID, Type: TaskDeleted, Time: time.Now().UTC()}})
	if err != nil {
		return err
	}
	wrote, err := e.Undo.Forget(ctx, row.ID)
	if e.wrote = e.wrote || wrote; err != nil {
		return err
	}
	return e.DB.DeleteTask(ctx, row, note, audit)
}

// DeleteConversation cancels and erases all tasks of a conversation.
func (a *Agent) DeleteConversation(ctx context.Context, user, id string) error {
	if _, err := a.Conversation(ctx, user, id); err != nil {
		return err
	}
	return a.eraseAll(ctx, store.TaskFilter{Owner: user, Token: Confined(ctx), Conversation: id})
}

func (a *Agent) eraseUser(ctx context.Context, user string) error {
	return a.eraseAll(ctx, store.TaskFilter{Owner: user})
}

// closeWorkspace ends a workspace's unfinished tasks, which would otherwise go on in the next one to have its name.
func (a *Agent) closeWorkspace(ctx context.Context, name string) error {
	rows, err := a.DB.UnfinishedTasks(ctx, name)
	for page := range slices.Chunk(rows, queuePage) {
		err = errors.Join(err, each(page, func(t store.Task) error {
			return a.Runner.Send(ctx, t.ID, machine.Fail{Error: "its workspace, " + name + ", was deleted"})
		}))
	}
	return err
}

func (a *Agent) eraseAll(ctx context.Context, filter store.TaskFilter) (err error) {
	e := eraser{Agent: a}
	defer func() { err = errors.Join(err, e.finish(ctx)) }()
	for filter.Limit = 100; ; {
		rows, err := a.DB.Tasks(ctx, filter)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if row.Phase != store.Ended {
				if t, err := a.Cancel(ctx, row.Owner, row.ID); err != nil {
					return err
				} else if t.Result == nil {
					return tooLate("task %s is still stopping; try again", row.ID)
				}
			}
			if err := e.erase(ctx, row); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
	}
}
