package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/cli/backup"
	"errand/store"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE.tar.gz", Short: "Save the database, keys and undo's copies, even while serving", Args: arguments(1, 1)}
	return onDataFolder(cmd, func(ctx context.Context, s *settings, path string) error {
		if path == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
			return misuse(errors.New("a backup is no text: redirect it, or name a file"))
		} else if path == "-" {
			return backup.Write(ctx, s.data, os.Stdout)
		}
		// The name appears only once the backup is whole, so a failure never spoils an earlier one.
		f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part") // mode 0600
		if err != nil {
			return err
		}
		defer os.Remove(f.Name())
		if err := errors.Join(backup.Write(ctx, s.data, f), f.Sync(), f.Close()); err != nil {
			return err
		}
		return os.Rename(f.Name(), path)
	})
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE.tar.gz", Short: "Unpack a backup into a data folder that has no database", Args: arguments(1, 1)}
	return onDataFolder(cmd, func(ctx context.Context, s *settings, path string) error {
		in, err := openInput(path)
		if err != nil {
			return err
		}
		defer in.Close()
		lock, err := lockData(s.data)
		if err != nil {
			return err
		}
		defer lock.Close()
		cancelled := 0
		err = backup.Restore(ctx, in, s.data, func(dir string) (err error) {
			staged := *s
			staged.data, staged.mcpConfig = dir, ""
			cancelled, err = cancelUnfinished(ctx, &staged)
			return err
		})
		if err == nil {
			fmt.Fprintf(os.Stderr, "Restored into %s. Unfinished tasks cancelled: %d.\n", s.data, cancelled)
		}
		return err
	})
}

// onDataFolder makes a command that works on the data folder itself.
func onDataFolder(cmd *cobra.Command, run func(ctx context.Context, s *settings, path string) error) *cobra.Command {
	s := &settings{}
	flags := s.attach(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := s.resolve(flags); err != nil {
			return err
		}
		if database := flags.Lookup("database"); database != nil && database.Changed {
			return misuse(errors.New("with --database, use pg_dump and pg_restore, and copy the data folder after the dump"))
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		return run(ctx, s, args[0])
	}
	return cmd
}

// cancelUnfinished keeps restored tasks from going on. They may have done so after the backup, and would do it twice.
func cancelUnfinished(ctx context.Context, s *settings) (count int, err error) {
	n, err := openNode(ctx, s)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, n.close()) }()
	for _, status := range []machine.Status{machine.Queued, machine.Planning, machine.Waiting, machine.Running} {
		rows, err := n.db.Tasks(ctx, store.TaskFilter{Status: string(status), Limit: math.MaxInt32})
		if err != nil {
			return count, err
		}
		for _, row := range rows {
			if row.Claimable {
				continue
			}
			// The restart accounts for the calls that were in flight.
			if _, err := n.agent.Advance(ctx, journal.New(n.db, row), agent.Conditions{Hold: true}, machine.Cancel{}, machine.Restart{}); err != nil {
				return count, err
			}
			count++
		}
	}
	return count, nil
}
