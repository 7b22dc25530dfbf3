package calendar

import (
	"context"
	"fmt"
	"strings"
	"time"

	"errand/store"
	"errand/tools"
	"errand/tools/calendar/caldav"
	"errand/tools/calendar/ical"
	"errand/tools/connection"
)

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

// Name is the calendar's name in rules.
func (o On) Name() string {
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
		if c.Name != on.Name() {
			names = append(names, c.Name)
		}
	}
	return names
}

func (s *Service) open(ctx context.Context, call *tools.Call, on On, write bool) (source, error) {
	if on.Name() == Default {
		return builtin{s.db, call.User}, nil
	}
	if _, err := s.connected(ctx, call.User, on.Name(), write); err != nil {
		return nil, err
	}
	var access *connection.Access
	var err error
	if call.Host != nil {
		_, access, err = s.vault.Use(ctx, call, on.Name())
	} else {
		_, access, err = s.vault.Open(ctx, call.User, on.Name())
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
	if (On{access.Name}).Name() == Default {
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
