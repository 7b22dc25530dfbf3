package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"errand/cli/client"
	"errand/server"
	"errand/store"
)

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
