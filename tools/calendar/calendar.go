// Package calendar holds the calendar tools. They work alike on a user's built-in calendar,
// on CalDAV and, for reading, on ICS addresses.
package calendar

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"errand/store"
	"errand/tools"
	"errand/tools/calendar/caldav"
	"errand/tools/calendar/ical"
	"errand/tools/connection"
	"errand/tools/files"
	"errand/tools/guard"
	"errand/tools/undo"
)

// Default is the name of the built-in calendar.
const Default = "default"

// Errors that callers tell apart, beside store.ErrNotFound and store.ErrConflict.
var (
	ErrInvalid = errors.New("invalid request")
	ErrRemote  = errors.New("a calendar's server failed")
)

// kinded is an error of one of those kinds, in its own words.
type kinded struct{ error, kind error }

func (k kinded) Error() string   { return k.error.Error() }
func (k kinded) Unwrap() []error { return []error{k.error, k.kind} }

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return kinded{err, ErrInvalid}
}

// Service is every user's calendars. Its methods take a tool's call, or one with only an Env and a Key
// for what users do themselves, which is not recorded for undo.
type Service struct {
	db         *store.DB
	vault      *connection.Vault
	guard      *guard.Guard
	log        *undo.Log
	files      *files.Files
	discovered *lru.Cache[string, discovery]
	now        func() time.Time
}

// New returns the service, and registers its checks of connections and its kind of undo.
func New(db *store.DB, vault *connection.Vault, g *guard.Guard, log *undo.Log) *Service {
	s := &Service{db: db, vault: vault, guard: g, log: log, files: files.New(db, log), now: time.Now}
	s.discovered, _ = lru.New[string, discovery](256) // fails only for a size below one
	vault.OnTest(connection.CalDAV, s.check)
	vault.OnTest(connection.ICS, s.check)
	log.Register(undoKind, restorer{s})
	return s
}

// Tools returns the calendar tools.
func (s *Service) Tools() []*tools.Tool {
	return []*tools.Tool{s.listTool(), s.freeTool(), s.createTool(), s.updateTool(), s.deleteTool(), s.importTool(), s.exportTool()}
}

// source is a calendar that can be read.
type source interface {
	// between returns at least the events that occur in a period. From the zero time, it returns all.
	between(ctx context.Context, from, to time.Time) (ical.File, error)
}

// book is a calendar that can also be written.
type book interface {
	source
	// get returns those of the events that exist.
	get(ctx context.Context, uids []string) (map[string]caldav.Object, error)
	// put fails with store.ErrConflict where an event is no longer as it was read.
	put(ctx context.Context, edits []edit) error
}

// edit replaces an event, or with nil deletes it.
type edit struct {
	uid   string
	old   caldav.Object
	event *ical.Event
}

// On is the argument that all calendar tools share.
type On struct {
	Calendar string `json:"calendar,omitempty" jsonschema:"a connection's name; omit for the built-in calendar"`
}

func (o On) name() string {
	if name := strings.TrimSpace(o.Calendar); name != "" && !strings.EqualFold(name, Default) {
		return name
	}
	return Default
}

// connected describes a calendar other than the built-in one.
func (s *Service) connected(ctx context.Context, user, name string, write bool) (connection.Connection, error) {
	list, err := s.vault.OfKind(ctx, user, connection.CalDAV, connection.ICS)
	if err != nil {
		return connection.Connection{}, err
	}
	names := []string{Default}
	for _, c := range list {
		switch names = append(names, c.Name); {
		case c.Name != name:
		case write && c.Kind == connection.ICS:
			return c, invalid(fmt.Errorf("calendar %q is an ICS address, which can only be read: use the built-in calendar or a CalDAV one", name))
		default:
			return c, nil
		}
	}
	return connection.Connection{}, kinded{fmt.Errorf("there is no calendar %q; use one of: %s", name, strings.Join(names, ", ")), store.ErrNotFound}
}

// others names the calendars that a read did not look at, so that an empty one is not taken for a free day.
func (s *Service) others(ctx context.Context, user string, on On) (names []string) {
	list, _ := s.vault.OfKind(ctx, user, connection.CalDAV, connection.ICS) // only a hint
	for _, c := range append(list, connection.Connection{Name: Default}) {
		if c.Name != on.name() {
			names = append(names, c.Name)
		}
	}
	return names
}

func (s *Service) open(ctx context.Context, call *tools.Call, on On, write bool) (source, error) {
	if on.name() == Default {
		return builtin{s.db, call.User}, nil
	}
	if _, err := s.connected(ctx, call.User, on.name(), write); err != nil {
		return nil, err
	}
	var access *connection.Access
	var err error
	if call.Host != nil {
		_, access, err = s.vault.Use(ctx, call, on.name())
	} else {
		_, access, err = s.vault.Open(ctx, call.User, on.name())
	}
	if err != nil {
		return nil, invalid(err)
	}
	if access.Kind == connection.ICS {
		return feed{s.guard, access, call}, nil
	}
	return s.openDAV(ctx, access, call)
}

func (s *Service) openBook(ctx context.Context, call *tools.Call, on On) (book, error) {
	opened, err := s.open(ctx, call, on, true)
	b, _ := opened.(book)
	return b, err
}

// check tests a connection by reading from it.
func (s *Service) check(ctx context.Context, access *connection.Access) (err error) {
	if (On{access.Name}).name() == Default {
		return fmt.Errorf("%s is the built-in calendar's name: add this connection under another", Default)
	}
	call := &tools.Call{Env: &tools.Env{MaxValue: MaxFile}}
	var calendar source = feed{s.guard, access, call}
	if access.Kind == connection.CalDAV {
		if calendar, err = s.openDAV(ctx, access, call); err != nil {
			return err
		}
	}
	_, err = calendar.between(ctx, s.now(), s.now())
	return err
}
