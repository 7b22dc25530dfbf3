package server

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions"
	"errand/permissions/accounts"
	"errand/tools/connection"
)

// NewConnection is a connection as it is entered.
type NewConnection struct {
	Name string `json:"name"`
	Kind string `json:"kind" enum:"http,searxng,brave,tavily,caldav,ics,sftp,ntfy,webhook"`
	connection.Fields
}

// savedConnection answers a change, after pinning the server's key if the caller may contact it.
func savedConnection(ctx context.Context, vault *connection.Vault, c connection.Connection, err error) (*reply[connection.Connection], error) {
	if errors.Is(err, connection.ErrInvalid) {
		err = accounts.Invalid("%v", err)
	} else if err == nil && caller(ctx).mayTest(c) == nil {
		c = vault.Pin(ctx, caller(ctx).Name, c)
	}
	return respond(c, err)
}

// mayTest holds a test to the rules for the tool that uses the connection, so that it is no way around them.
func (c *Caller) mayTest(conn connection.Connection) error {
	w, err := c.Workspace(accounts.Own)
	if err != nil {
		return err
	}
	need := conn.Need()
	if verdict := c.policy.Decide(c.Who(), w.Name, need.Action, need.Resource); verdict.Effect == permissions.Deny {
		return huma.Error403Forbidden(verdict.Reason)
	}
	return c.NeedApprover()
}

// connectionRoutes lets only an unlimited credential change connections: they decide where approved steps send data.
func connectionRoutes(api huma.API, vault *connection.Vault) {
	handle(api, "GET /api/connections", "List connections", func(ctx context.Context, in *Paging) (*reply[List[connection.Connection]], error) {
		all, err := vault.OfKind(ctx, caller(ctx).Name)
		return paged(all, *in, func(c connection.Connection) string { return c.Name }), err
	})

	handle(api, "POST /api/connections", "Add a connection", func(ctx context.Context, in *struct{ Body NewConnection }) (*reply[connection.Connection], error) {
		if err := caller(ctx).NeedUnlimited(); err != nil {
			return nil, err
		}
		conn, err := vault.Add(ctx, caller(ctx).Name, in.Body.Name, in.Body.Kind, in.Body.Fields)
		return savedConnection(ctx, vault, conn, err)
	}, created)

	handle(api, "GET /api/connections/{name}", "Get a connection", func(ctx context.Context, in *ByName) (*reply[connection.Connection], error) {
		return respond(vault.Get(ctx, caller(ctx).Name, in.Name))
	})

	handle(api, "PATCH /api/connections/{name}", "Change a connection", func(ctx context.Context, in *struct {
		ByName
		Body connection.Fields
	}) (*reply[connection.Connection], error) {
		if err := caller(ctx).NeedUnlimited(); err != nil {
			return nil, err
		}
		conn, err := vault.Change(ctx, caller(ctx).Name, in.Name, in.Body)
		return savedConnection(ctx, vault, conn, err)
	})

	handle(api, "DELETE /api/connections/{name}", "Delete a connection", func(ctx context.Context, in *ByName) (*none, error) {
		if err := caller(ctx).NeedUnlimited(); err != nil {
			return nil, err
		}
		return nil, vault.Delete(ctx, caller(ctx).Name, in.Name)
	})

	handle(api, "POST /api/connections/{name}/test", "Test a connection", func(ctx context.Context, in *ByName) (*reply[connection.TestResult], error) {
		conn, err := vault.Get(ctx, caller(ctx).Name, in.Name)
		if err == nil {
			err = caller(ctx).mayTest(conn)
		}
		if err != nil {
			return nil, err
		}
		return respond(vault.Test(ctx, caller(ctx).Name, in.Name))
	})
}
