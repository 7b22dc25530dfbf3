package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions"
	"errand/store"
)

func grantRoutes(api huma.API, policy *permissions.Policy) {
	// An admin sees everyone's, unless through a token that has less.
	whose := func(c *Caller) string {
		if c.IsAdmin() && c.NeedUnlimited() == nil {
			return ""
		}
		return c.Name
	}

	handle(api, "GET /api/grants", "List grants", func(ctx context.Context, in *Paging) (*reply[List[store.Grant]], error) {
		return paged(policy.Grants(whose(caller(ctx))), *in, func(g store.Grant) string { return g.ID }), nil
	})

	handle(api, "DELETE /api/grants/{id}", "Revoke a grant", func(ctx context.Context, in *ByID) (*none, error) {
		return nil, policy.RevokeGrant(ctx, whose(caller(ctx)), in.ID)
	})
}
