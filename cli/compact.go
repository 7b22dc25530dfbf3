package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"errand/store"
)

func compactCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "compact", Short: "Write the SQLite database anew, without what has been erased", Args: noArguments}
	n := &node{settings: &settings{}}
	flags := n.attach(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(n.resolve(flags), checkOwner(n.data)); err != nil {
			return err
		}
		if err := errors.Join(n.compact(cmd.Context()), n.close()); err != nil {
			return err
		}
		fmt.Println("The database is compacted.")
		return nil
	}
	return cmd
}

func (n *node) compact(ctx context.Context) error {
	if n.database != "" {
		return misuse(errors.New("compact is for SQLite; on PostgreSQL, use VACUUM FULL"))
	}
	if _, err := store.Existing(n.data, "compact"); err != nil {
		return err
	}
	if err := n.openStore(ctx); err != nil {
		return err
	}
	return n.db.Compact(ctx)
}
