// Package cli is the errand program: its settings, its wiring and its commands.
package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Version is set by the release build.
var Version = "dev"

// Main runs the command that the arguments name, and returns its exit code.
func Main() int {
	root := serveCommand()
	root.Use, root.Short = "errand", "An assistant that plans multi-step work, and runs what you approve"
	root.SilenceUsage, root.SilenceErrors = true, true
	root.Args = nil // so that a mistyped command gets a suggestion
	root.AddCommand(serveCommand())
	if err := root.ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "errand:", err)
		return 1
	}
	return 0
}

func serveCommand() *cobra.Command {
	s := &settings{}
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the server (the default)", Args: cobra.NoArgs,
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
