package accounts

import (
	"cmp"
	"context"

	"errand/store"
)

// Own names the caller's own workspace.
const Own = "default"

// Workspace is a folder that tasks run in.
type Workspace struct {
	Name    string   `json:"name"`
	Dir     string   `json:"path"`
	Private bool     `json:"private" doc:"Whether it is a user's own"`
	Owner   string   `json:"owner" doc:"The user whose own it is, or the admin who added it"`
	Members []string `json:"members" doc:"User names, and group:NAME"`
}

// Workspace returns the workspace with that unique name, whoever may use it, or nil.
func (v *View) Workspace(name string) *Workspace { return v.workspaces[name] }

// Workspaces returns all workspaces, by name.
func (v *View) Workspaces() []*Workspace { return byName(v.workspaces) }

// Unique returns the unique name of what a user calls workspace.
func Unique(user, workspace string) string {
	if workspace == "" || workspace == Own {
		return user
	}
	return workspace
}

// Resolve returns a workspace that the user owns or is a member of. Any other is store.ErrNotFound.
func (v *View) Resolve(user, name string) (*Workspace, error) {
	name = Unique(user, name)
	if u := v.users[user]; u != nil && u.In["workspace:"+name] && v.workspaces[name] != nil {
		return v.workspaces[name], nil
	}
	return nil, store.Missing("workspace", name)
}

// AddWorkspace makes a folder a workspace. The folder is created if its parent exists.
func (d *Directory) AddWorkspace(ctx context.Context, w store.Workspace, members []string) error {
	return d.change(ctx, func(ctx context.Context, v *View) error {
		subjects, err := v.subjects("workspace:"+w.Name, members)
		if err = cmp.Or(checkName("workspace", w.Name), err); err != nil {
			return err
		}
		// The store refuses a name that is taken; that should leave no new folder behind.
		if v.Workspace(w.Name) == nil {
			if w.Path, err = d.admitFolder(v, w.Path); err != nil {
				return err
			}
		}
		return d.db.AddWorkspace(ctx, w, subjects)
	})
}

// SetWorkspaceMembers replaces the members of an added workspace.
func (d *Directory) SetWorkspaceMembers(ctx context.Context, name string, members []string) error {
	return d.change(ctx, func(ctx context.Context, v *View) error {
		if err := v.checkAdded(name); err != nil {
			return err
		}
		return d.setMembers(ctx, v, "workspace:"+name, members)
	})
}

// DeleteWorkspace forgets an added workspace and its rules. The folder stays.
func (d *Directory) DeleteWorkspace(ctx context.Context, name string) error {
	if d.BeforeDeleteWorkspace != nil && d.View().checkAdded(name) == nil {
		if err := d.BeforeDeleteWorkspace(ctx, name); err != nil {
			return err
		}
	}
	return d.remove(ctx, func(ctx context.Context, v *View) error {
		if err := v.checkAdded(name); err != nil {
			return err
		}
		return d.db.DeleteWorkspace(ctx, name)
	})
}

func (v *View) checkAdded(name string) error {
	switch w := v.Workspace(name); {
	case w == nil:
		return store.Missing("workspace", name)
	case w.Private:
		return Invalid("%q is a user's own workspace, which cannot be shared or removed: add a folder as a workspace to share it", name)
	}
	return nil
}
