package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "migrate", Short: "Bring the database up to this version, as a start does, and exit", Args: noArguments}
	n := &node{settings: &settings{}}
	flags := n.attach(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(n.resolve(flags), checkOwner(n.data)); err != nil {
			return err
		}
		if err := errors.Join(n.openStore(cmd.Context()), n.close()); err != nil {
			return err
		}
		fmt.Printf("The database is up to date for errand %s.\n", Version)
		return nil
	}
	return cmd
}
