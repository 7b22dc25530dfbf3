package cli

import (
	"context"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"errand/cli/client"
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

// printList prints all of a list, or its first limit items, under a heading.
func printList[T any](ctx context.Context, c *session, route string, query url.Values, limit int, heading string, row func(T) []string) error {
	items, err := client.List[T](ctx, c.api, route, query, limit)
	if err != nil {
		return err
	}
	rows := [][]string{strings.Fields(heading)}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return c.print(items, rows...)
}
