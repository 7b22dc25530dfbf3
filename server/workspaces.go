package server

import (
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
	"errand/store"
)

// NewWorkspace is a folder to share.
type NewWorkspace struct {
	Name    string   `json:"name"`
	Path    string   `json:"path" doc:"The folder's full path on the server"`
	Members []string `json:"members,omitempty" doc:"User names, and group:NAME"`
}

// sees reports whether the caller may know of a workspace. Admins manage every added one, members of it or not.
func (c *Caller) sees(w *accounts.Workspace) bool {
	_, err := c.Workspace(w.Name)
	return err == nil || c.IsAdmin() && !w.Private
}

func workspaceRoutes(api huma.API, dir *accounts.Directory) {
	workspace := func(ctx context.Context, name string, err error) (*reply[*accounts.Workspace], error) {
		c := caller(ctx)
		w := dir.View().Workspace(accounts.Unique(c.Name, name))
		if err == nil && (w == nil || !c.sees(w)) {
			err = store.Missing("workspace", name)
		}
		return respond(w, err)
	}

	handle(api, "GET /api/workspaces", "List workspaces", func(ctx context.Context, in *Paging) (*reply[List[*accounts.Workspace]], error) {
		seen := slices.DeleteFunc(dir.View().Workspaces(), func(w *accounts.Workspace) bool { return !caller(ctx).sees(w) })
		return paged(seen, *in, func(w *accounts.Workspace) string { return w.Name }), nil
	})

	handle(api, "POST /api/workspaces", "Add a workspace", func(ctx context.Context, in *struct{ Body NewWorkspace }) (*reply[*accounts.Workspace], error) {
		w := store.Workspace{Name: in.Body.Name, Path: in.Body.Path, Owner: caller(ctx).Name}
		return workspace(ctx, w.Name, dir.AddWorkspace(ctx, w, in.Body.Members))
	}, adminOnly, created)

	handle(api, "GET /api/workspaces/{name}", "Get a workspace", func(ctx context.Context, in *ByName) (*reply[*accounts.Workspace], error) {
		return workspace(ctx, in.Name, nil)
	})

	handle(api, "PATCH /api/workspaces/{name}", "Change a workspace", func(ctx context.Context, in *setMembers) (*reply[*accounts.Workspace], error) {
		return workspace(ctx, in.Name, dir.SetWorkspaceMembers(ctx, accounts.Unique(caller(ctx).Name, in.Name), in.Body.Members))
	}, adminOnly)

	handle(api, "DELETE /api/workspaces/{name}", "Delete a workspace", func(ctx context.Context, in *ByName) (*none, error) {
		return nil, dir.DeleteWorkspace(ctx, accounts.Unique(caller(ctx).Name, in.Name))
	}, adminOnly)
}
