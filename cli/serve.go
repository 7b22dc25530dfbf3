package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"errand/permissions/accounts"
)

// serve runs the server until it is told to stop.
func serve(ctx context.Context, s *settings, out io.Writer) error {
	stopping, stop := untilSignal(ctx)
	defer stop()
	tuneRuntime()
	var greeting string
	return host(ctx, stopping, s, hosting{
		welcome: func(n *node, local string) (err error) {
			greeting, err = n.greet(ctx, local)
			return err
		},
		ready: func(notice) { _, _ = io.WriteString(out, greeting) }, // a closed output is no reason not to serve
	})
}

// greet makes sure of the first admin, and says how to sign in.
func (n *node) greet(ctx context.Context, local string) (string, error) {
	made, err := n.accounts.Bootstrap(ctx, n.token)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("Errand is listening on %s\n", local)
	if made != "" {
		text += fmt.Sprintf("The admin's API token, shown this once: %s\n", made)
	}
	if n.accounts.View().User(accounts.FirstUser) != nil {
		link, err := accounts.Link(ctx, n.db, n.server.PublicURL, accounts.FirstUser)
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("\nOpen this link to sign in. It works once:\n\n  %s\n\n", link)
	}
	return text, nil
}

func serveCommand() *cobra.Command {
	s := &settings{}
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the server (the default)", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.resolve(cmd.Flags()); err != nil {
				return err
			}
			return serve(cmd.Context(), s, cmd.OutOrStdout())
		},
	}
	s.define(cmd.Flags())
	return cmd
}
