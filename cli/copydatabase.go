package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"errand/store"
)

func copyDatabaseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "copy-database", Short: "Copy the SQLite database into the PostgreSQL one that --database names", Args: noArguments}
	s := &settings{}
	flags := s.attach(cmd)
	flags.Lookup("database").Hidden = false
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.resolve(flags); err != nil {
			return err
		} else if s.database == "" {
			return misuse(errors.New("name the PostgreSQL database with --database or ERRAND_DATABASE"))
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		copied, err := copyDatabase(ctx, s.data, s.database)
		if err != nil {
			return err
		}
		for _, table := range copied {
			fmt.Printf("%9d %s\n", table.Rows, table.Table)
		}
		fmt.Printf("Copied. Start Errand with --database and the same --data. The old database is now %s.\n", store.File+copiedSuffix)
		return nil
	}
	return cmd
}

// copiedSuffix retires the old database: its unfinished tasks must not run a second time.
const copiedSuffix = ".copied"

func copyDatabase(ctx context.Context, data, url string) ([]store.Copied, error) {
	path, err := store.Existing(data, "copy")
	if err != nil {
		return nil, err
	}
	lock, err := lockData(data)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	to, err := store.OpenPostgres(ctx, url, store.Alone)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	from, err := store.Open(ctx, data)
	if err != nil {
		return nil, err
	}
	copied, err := from.CopyTo(ctx, to)
	if err = errors.Join(err, from.Close()); err == nil {
		err = mark(context.WithoutCancel(ctx), to, data)
	}
	if err == nil {
		err = os.Rename(path, path+copiedSuffix)
	}
	return copied, err
}
