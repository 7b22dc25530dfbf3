package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"errand/store"
)

// workspaceSetting holds the --workspace that tasks last ran under.
const workspaceSetting = "workspace-folder"

// keepWorkspace refuses another --workspace while tasks are unfinished. They know their workspace only by its name,
// so a plan that was made for one folder would go on in the other.
func (n *node) keepWorkspace(ctx context.Context, brief bool) error {
	var last string
	if err := n.db.Setting(ctx, workspaceSetting, &last); last == n.workspace || err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	before, err := os.Stat(last)
	now, _ := os.Stat(n.workspace) // opening the accounts has made it
	// A server whose folder is gone has been moved with it. A command has more likely left a scratch folder behind.
	if moved := errors.Is(err, fs.ErrNotExist) && !brief; last != "" && !moved && !os.SameFile(before, now) {
		tasks, err := n.agent.Unfinished(ctx)
		if err != nil {
			return err
		}
		for _, task := range tasks {
			if n.accounts.View().User(task.Workspace) != nil { // a shared workspace has a folder of its own
				return misuse(fmt.Errorf("task %s is %s, and must not go on in %s; finish or cancel it first, with --workspace %s",
					task.ID, task.Status, n.workspace, last))
			}
		}
	}
	return n.db.SetSetting(ctx, workspaceSetting, n.workspace)
}
