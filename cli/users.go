package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"errand/cli/client"
	"errand/permissions/accounts"
	"errand/server"
	"errand/store"
)

// listing makes a command that lists things, by itself or as its subcommand list, and has others that change them.
func listing(list func(use string) *cobra.Command, name, short string, others ...*cobra.Command) *cobra.Command {
	cmd := list(name)
	cmd.Short = short
	cmd.AddCommand(append([]*cobra.Command{list("list")}, others...)...)
	return cmd
}

// removal returns the subcommand that deletes the thing at a route, and its action.
func removal(use, short, route string) (*cobra.Command, action) {
	return &cobra.Command{Use: use, Short: short, Args: arguments(1, 1)}, func(ctx context.Context, c *session, args []string) error {
		return c.api.Call(ctx, client.Route(route, args[0]), nil, nil)
	}
}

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

func tokensCommand() *cobra.Command {
	list := func(use string) *cobra.Command {
		return forUser(&cobra.Command{Use: use, Short: "List tokens", Args: noArguments}, func(ctx context.Context, c *session, args []string) error {
			return printList(ctx, c, client.Route("GET /api/users/%s/tokens", args...), nil, 0, "NAME APPROVES CREATED EXPIRES", func(t store.Token) []string {
				expires := "never"
				if !t.Expires.IsZero() {
					expires = minute(t.Expires)
				}
				return []string{t.Name, strconv.FormatBool(t.CanApprove), minute(t.Created), expires}
			})
		})
	}
	var life time.Duration
	add := &cobra.Command{Use: "add NAME", Short: "Make a token, and print it this once", Args: arguments(1, 1)}
	canApprove := add.Flags().Bool("can-approve", false, "let it answer decisions and approve in advance")
	add.Flags().Var(timed(&life, 0), "expires", "how long it lasts, such as 720h (default for ever)")
	forUser(add, func(ctx context.Context, c *session, args []string) error {
		wanted := server.NewToken{Name: args[1], CanApprove: *canApprove}
		if life > 0 {
			wanted.Expires = time.Now().Add(life)
		}
		var made server.MadeToken
		if err := c.api.Call(ctx, client.Route("POST /api/users/%s/tokens", args[0]), wanted, &made); err != nil {
			return err
		}
		return c.print(made, []string{made.Token})
	})
	remove := forUser(&cobra.Command{Use: "remove NAME", Aliases: []string{"revoke"}, Short: "Revoke a token", Args: arguments(1, 1)},
		func(ctx context.Context, c *session, args []string) error {
			return c.api.Call(ctx, client.Route("DELETE /api/users/%s/tokens/%s", args...), nil, nil)
		})
	return listing(list, "tokens", "List, make and revoke API tokens", add, remove)
}

// forUser adds --user to a command, and puts that user's name before its arguments.
func forUser(cmd *cobra.Command, run action) *cobra.Command {
	given := cmd.Flags().String("user", "", "whose tokens, by `name` (default yours)")
	return reading(cmd, func(ctx context.Context, c *session, args []string) error {
		name, err := c.user(ctx, *given)
		if err != nil {
			return err
		}
		return run(ctx, c, append([]string{name}, args...))
	})
}
