package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools/undo"
)

const restoreTool = "restore"

// Revert makes a task whose plan undoes an ended one. ask gives the caller and their approval.
func (a *Agent) Revert(ctx context.Context, id string, ask Ask) (string, error) {
	t, err := a.openOwn(ctx, ask.Who.User, id)
	if err != nil {
		return "", err
	}
	ask.Goal = "Undo: " + t.Row.Title
	if t.Goal != "" {
		ask.Goal = "Undo: " + titleOf(t.Goal)
	}
	ask.Conversation, ask.Workspace, ask.Undoes = t.Row.Conversation, t.Row.Workspace, id
	ask.Plan = &plan.Plan{Summary: "Put back what that task changed"}
	if ask.Plan.Steps, err = a.undoSteps(ctx, t, "undo"); err != nil {
		return "", err
	}
	return a.Submit(ctx, ask)
}

func (a *Agent) undoSteps(ctx context.Context, t *journal.Task, prefix string) (steps []plan.Step, err error) {
	if t.Result == nil {
		return nil, tooLate("task %s is %s; it can be undone once it has ended", t.ID, t.Status())
	}
	env, err := a.Gate.Env(t)
	if err != nil {
		return nil, err
	}
	restores, err := a.Undo.Steps(ctx, env, t.ID)
	if errors.Is(err, undo.ErrNothing) || errors.Is(err, undo.ErrExpired) {
		return nil, tooLate("%v", err)
	} else if err != nil {
		return nil, err
	}
	for i, restore := range restores {
		written, _ := journal.Marshal(restore.Args) // strings
		args, _ := plan.DecodeValue(written)
		step := plan.Step{ID: fmt.Sprint(prefix, i+1), Title: restore.Title, Tool: restoreTool, Args: args.(map[string]any), Confirm: restore.Confirm}
		if restore.Confirm {
			step.OnError = plan.Skip // to keep a later change is a fine answer
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// review is the gate's review, after writing out each step that only names a task to restore. That is how "undo that" is planned.
func (a *Agent) review(ctx context.Context, t *journal.Task, p *plan.Plan, author machine.Author) (*machine.Proposal, error) {
	for i := 0; i < len(p.Steps); i++ {
		step := p.Steps[i]
		id, named := step.Args["task"].(string)
		if step.Tool != restoreTool || !named || len(step.Args) > 1 {
			continue
		}
		earlier, err := a.openOwn(ctx, t.Request.User, id)
		if err == nil && earlier.Row.Workspace != t.Request.Workspace {
			err = fmt.Errorf("task %s ran in the workspace %s, and can be undone only there", id, earlier.Row.Workspace)
		}
		var steps []plan.Step
		if err == nil {
			steps, err = a.undoSteps(ctx, earlier, step.ID+"_")
		}
		if err != nil {
			return nil, plan.Problems{{Step: step.ID, Field: "args.task", Message: err.Error()}}
		}
		p.Steps = slices.Replace(p.Steps, i, i+1, steps...)
	}
	return a.Gate.Review(ctx, t, p, author)
}

func (a *Agent) changedFiles(ctx context.Context, task string) (paths []string, err error) {
	files, err := a.Undo.Files(ctx, task)
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths, err
}
