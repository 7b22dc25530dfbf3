package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
