package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"errand/store"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "migrate", Short: "Bring the database up to this version, as a start does, and exit", Args: noArguments}
	n := &node{settings: &settings{}}
	flags := n.attach(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(n.resolve(flags), checkOwner(n.data)); err != nil {
			return err
		}
		if err := n.migrate(cmd.Context()); err != nil {
			return err
		}
		fmt.Printf("The database is up to date for errand %s.\n", Version)
		return nil
	}
	return cmd
}

func (n *node) migrate(ctx context.Context) error {
	if n.database == "" || len(marks(n.data)) > 0 {
		return errors.Join(n.openStore(ctx), n.close())
	}
	// A deployment's job may not have the data folder. To tie the database to another would shut the nodes out.
	db, err := store.OpenPostgres(ctx, n.database, store.Guest)
	if err != nil {
		return err
	}
	return db.Close()
}
