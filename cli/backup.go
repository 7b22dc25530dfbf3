package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"errand/cli/backup"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE.tar.gz", Short: "Save the database, keys and undo's copies, even while serving", Args: arguments(1, 1)}
	return onDataFolder(cmd, func(ctx context.Context, s *settings, path string) error {
		if path == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
			return misuse(errors.New("a backup is no text: redirect it, or name a file"))
		} else if path == "-" {
			return backup.Write(ctx, s.data, os.Stdout)
		}
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return misuse(fmt.Errorf("%s is no plain file, and a backup would replace it; name a file, or - for standard output", path))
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
		err = backup.Restore(ctx, in, s.data, func(dir string) error {
			staged := *s
			staged.data, staged.mcpConfig = dir, ""
			n, err := openNode(ctx, &staged)
			if err != nil {
				return err
			}
			cancelled, err = n.agent.Restored(ctx, time.Now())
			return errors.Join(err, n.close())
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
		if err := cmp.Or(s.resolve(flags), checkOwner(s.data)); err != nil {
			return err
		}
		if s.database != "" {
			return misuse(errors.New("with --database, use pg_dump and pg_restore, and copy the data folder after the dump"))
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		return run(ctx, s, args[0])
	}
	return cmd
}
