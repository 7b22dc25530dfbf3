package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"errand/cli/client"
	"errand/permissions/accounts"
	"errand/server"
	"errand/store"
)

func usersCommand() *cobra.Command {
	list := func(use string) *cobra.Command {
		return reading(&cobra.Command{Use: use, Short: "List users", Args: noArguments}, func(ctx context.Context, c *session, _ []string) error {
			return printList(ctx, c, "GET /api/users", nil, 0, "NAME ROLE PASSWORD", func(u accounts.User) []string {
				return []string{u.Name, u.Role, strconv.FormatBool(u.HasPassword)}
			})
		})
	}
	add := &cobra.Command{Use: "add NAME", Short: "Add a user", Args: arguments(1, 1)}
	role := add.Flags().String("role", store.Member, "admin, member or viewer")
	reading(add, func(ctx context.Context, c *session, args []string) error {
		return c.saveUser(ctx, "POST /api/users", client.Object{"name": args[0], "role": *role})
	})
	change := reading(&cobra.Command{Use: "role NAME admin|member|viewer", Short: "Change a user's role", Args: arguments(2, 2)},
		func(ctx context.Context, c *session, args []string) error {
			return c.saveUser(ctx, client.Route("PATCH /api/users/%s", args[0]), client.Object{"role": args[1]})
		})
	link := &cobra.Command{Use: "link [NAME]", Short: "Print a link that signs a user in once: by default, you", Args: arguments(0, 1)}
	asClient(link, &session{inCluster: printLinkFromDatabase}, printLink)
	return listing(list, "users", "List, add and remove users, and make sign-in links",
		add, change, link, reading(removal("remove NAME", "Delete a user and all that they own", "DELETE /api/users/%s")))
}

func (c *session) saveUser(ctx context.Context, route string, body client.Object) error {
	var u accounts.User
	if err := c.api.Call(ctx, route, body, &u); err != nil {
		return err
	}
	return c.print(u, []string{u.Name, u.Role})
}

// user is the name given, or else the caller's.
func (c *session) user(ctx context.Context, name string) (_ string, err error) {
	var me struct{ Name string }
	if name == "" {
		err = c.api.Call(ctx, "GET /api/me", nil, &me)
	}
	return cmp.Or(name, me.Name), err
}

func printLink(ctx context.Context, c *session, args []string) error {
	if c.own != nil {
		return exit{exitNoServer, errors.New("no server is running for a link to lead to; start errand, which prints one for the admin")}
	}
	name, err := c.user(ctx, cmp.Or(args...))
	if err != nil {
		return err
	}
	var link server.SignInLink
	if err := c.api.Call(ctx, client.Route("POST /api/users/%s/link", name), nil, &link); err != nil {
		return err
	}
	return c.print(link, []string{link.URL})
}

// printLinkFromDatabase needs no token, since whoever may write to the database could as well add one.
func printLinkFromDatabase(ctx context.Context, c *session, args []string) error {
	base := cmp.Or(c.server.PublicURL, c.url)
	if base == "" {
		return misuse(errors.New("give --public-url, the address of an API node, for the link to lead to"))
	}
	db, err := store.OpenPostgres(ctx, c.database, store.Guest)
	if err != nil {
		return err
	}
	url, err := accounts.Link(ctx, db, base, cmp.Or(cmp.Or(args...), accounts.FirstUser))
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return c.print(server.SignInLink{URL: url}, []string{url})
}
