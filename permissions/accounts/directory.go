// Package accounts is the directory of users, tokens, groups and workspaces.
// Reads are served from memory; a change commits and then reloads.
package accounts

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"errand/store"
)

// Config says where folders lie.
type Config struct {
	// Data is the data folder, which no workspace may contain or lie within.
	Data string
	// Workspace is the folder of the user admin. Other users' are in Workspace-users.
	Workspace string
	// Zone is for users who have set none. Nil means the machine's.
	Zone *time.Location
}

// Directory holds the accounts. Set its hooks before it is shared.
type Directory struct {
	// BeforeDelete runs before a user is deleted, to stop their tasks. An error keeps the user.
	BeforeDelete func(ctx context.Context, user string) error
	// BeforeDeleteWorkspace does the same for an added workspace.
	BeforeDeleteWorkspace func(ctx context.Context, workspace string) error

	db         *store.DB
	cfg        Config
	view       atomic.Pointer[View]
	mu         sync.Mutex // orders changes and reloads
	dependents []func(context.Context) error
}

// Open checks the folders and loads the accounts.
func Open(ctx context.Context, db *store.DB, cfg Config) (*Directory, error) {
	if cfg.Zone == nil {
		cfg.Zone = time.Local
	}
	d := &Directory{db: db, cfg: cfg}
	d.view.Store(&View{})
	if err := d.prepareFolders(); err != nil {
		return nil, err
	}
	if err := d.Reload(ctx); err != nil {
		return nil, err
	}
	for _, w := range d.View().workspaces {
		if err := d.checkApartFromData(w.Dir); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// View returns the accounts as they are now.
func (d *Directory) View() *View { return d.view.Load() }

// OnReload adds to Reload something that depends on the accounts, such as the rules.
func (d *Directory) OnReload(reload func(context.Context) error) {
	d.dependents = append(d.dependents, reload)
}

// Reload reads accounts, rules and grants again, after another process has changed them.
func (d *Directory) Reload(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return errors.Join(d.load(ctx), d.loadDependents(ctx))
}

func (d *Directory) loadDependents(ctx context.Context) (err error) {
	for _, reload := range d.dependents {
		err = errors.Join(err, reload(ctx))
	}
	return err
}

// Exclusive runs a change while no other change or reload does, so that what it checks in the view stays true.
// Its context does not end with the request: what is committed must also reach memory.
func (d *Directory) Exclusive(ctx context.Context, change func(context.Context, *View) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return change(context.WithoutCancel(ctx), d.View())
}

// change commits a change to the accounts and loads the result.
func (d *Directory) change(ctx context.Context, commit func(context.Context, *View) error) error {
	return d.Exclusive(ctx, func(ctx context.Context, v *View) error {
		if err := commit(ctx, v); err != nil {
			return err
		}
		return d.load(ctx)
	})
}

// remove is change for a deletion, which takes rules and grants with it.
func (d *Directory) remove(ctx context.Context, commit func(context.Context, *View) error) error {
	return d.Exclusive(ctx, func(ctx context.Context, v *View) error {
		if err := commit(ctx, v); err != nil {
			return err
		}
		return errors.Join(d.load(ctx), d.loadDependents(ctx))
	})
}
