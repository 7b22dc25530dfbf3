package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
)

// NewGroup is a group to add.
type NewGroup struct {
	Name    string   `json:"name"`
	Members []string `json:"members,omitempty" doc:"User names, and group:NAME"`
}

// setMembers is the input that replaces the members of a group or a workspace.
type setMembers struct {
	ByName
	Body struct {
		Members []string `json:"members" doc:"User names, and group:NAME"`
	}
}

func groupRoutes(api huma.API, dir *accounts.Directory) {
	group := func(name string, err error) (*reply[*accounts.Group], error) {
		if err != nil {
			return nil, err
		}
		return found(dir.View().Group(name), "group", name)
	}

	handle(api, "GET /api/groups", "List groups", func(_ context.Context, in *Paging) (*reply[List[*accounts.Group]], error) {
		return paged(dir.View().Groups(), *in, func(g *accounts.Group) string { return g.Name }), nil
	}, adminOnly)

	handle(api, "POST /api/groups", "Add a group", func(ctx context.Context, in *struct{ Body NewGroup }) (*reply[*accounts.Group], error) {
		return group(in.Body.Name, dir.AddGroup(ctx, in.Body.Name, in.Body.Members))
	}, adminOnly, created)

	handle(api, "GET /api/groups/{name}", "Get a group", func(_ context.Context, in *ByName) (*reply[*accounts.Group], error) {
		return group(in.Name, nil)
	}, adminOnly)

	handle(api, "PATCH /api/groups/{name}", "Change a group", func(ctx context.Context, in *setMembers) (*reply[*accounts.Group], error) {
		return group(in.Name, dir.SetGroupMembers(ctx, in.Name, in.Body.Members))
	}, adminOnly)

	handle(api, "DELETE /api/groups/{name}", "Delete a group", func(ctx context.Context, in *ByName) (*none, error) {
		return nil, dir.DeleteGroup(ctx, in.Name)
	}, adminOnly)
}
