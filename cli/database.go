package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"errand/store"
)

// A data folder holds the key and the undo copies of one database, and under another it would lose them.
// So a folder that goes with PostgreSQL has an empty file that names the database, and that has a setting to say so.
const (
	markPrefix  = "postgres-"
	markSetting = "data-folder-marked"
)

func marks(data string) []string {
	entries, _ := os.ReadDir(data) // opening the database reports a folder that cannot be read
	var names []string
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), markPrefix) {
			names = append(names, e.Name())
		}
	}
	return names
}

func checkNoPostgres(data string) error {
	if len(marks(data)) > 0 {
		return fmt.Errorf("the data folder %s goes with a PostgreSQL database; give --database, or for a command set ERRAND_URL and ERRAND_TOKEN", data)
	}
	return nil
}

func (n *node) openStore(ctx context.Context) (err error) {
	role, lock := store.Alone, lockData
	switch {
	case n.database == "" && n.temporal.Addr != "":
		return misuse(errors.New("--temporal needs --database: the nodes of a cluster share one PostgreSQL database"))
	case n.database == "":
		err = checkNoPostgres(n.data)
	case n.temporal.Addr != "":
		role, lock = store.Shared, shareData
	}
	if err != nil {
		return err
	}
	held, err := lock(n.data)
	if err != nil {
		return err
	}
	n.closers = append(n.closers, held.Unlock)
	if n.database == "" {
		n.db, err = store.Open(ctx, n.data)
	} else if _, absent := os.Stat(filepath.Join(n.data, store.File)); absent == nil {
		err = fmt.Errorf("the data folder %s has a SQLite database; move it to PostgreSQL with errand copy-database, or choose another --data", n.data)
	} else {
		n.db, err = store.OpenPostgres(ctx, n.database, role)
	}
	if err != nil {
		return err
	}
	if n.closers = append(n.closers, n.db.Close); n.database != "" {
		return mark(ctx, n.db, n.data)
	}
	return nil
}

// shareData is lockData for the nodes of a cluster.
func shareData(data string) (*flock.Flock, error) { return holdData(data, (*flock.Flock).TryRLock) }

// mark ties a data folder and a database together, unless either is another's.
func mark(ctx context.Context, db *store.DB, data string) error {
	id, err := db.Installation(ctx)
	if err != nil {
		return err
	}
	// The setting is read first and written last, so nodes that start together agree.
	var marked bool
	if err := db.Setting(ctx, markSetting, &marked); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	name := markPrefix + id
	switch found := marks(data); {
	case len(found) > 0 && !slices.Contains(found, name):
		return fmt.Errorf("the data folder %s goes with another database than this one; check --database and --data", data)
	case marked && len(found) == 0:
		return fmt.Errorf("%s is not this database's data folder, which all nodes must share; if that is lost for good, make an empty file %s here", data, name)
	case marked:
		return nil
	}
	if err := os.WriteFile(filepath.Join(data, name), nil, 0o600); err != nil {
		return err
	}
	return db.SetSetting(ctx, markSetting, true)
}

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
	path := filepath.Join(data, store.File)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("there is no database to copy (%w); --data names the data folder", err)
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
