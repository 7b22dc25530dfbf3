package calendar

import (
	"context"
	"fmt"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/calendar/caldav"
	"errand/tools/calendar/ical"
	"errand/tools/connection"
)

const (
	// rediscover is how long a connection's list of calendars is trusted. Finding it takes up to four requests.
	rediscover = time.Minute
	// davMargin widens a period, as a server reads dates and floating times in a zone of its own choosing.
	davMargin = 48 * time.Hour
	// maxSearches is the number of events from which one request for all is quicker.
	maxSearches = 5
)

type discovery struct {
	calendars []caldav.Calendar
	at        time.Time
}

// dav is the calendars behind one CalDAV connection.
type dav struct {
	*caldav.Client
	calendars []caldav.Calendar
}

func (s *Service) openDAV(ctx context.Context, access *connection.Access, call *tools.Call) (source, error) {
	client := &caldav.Client{Guard: s.guard, Access: access, MaxReply: call.MaxValue}
	key := strings.Join([]string{call.User, access.Name, access.URL, access.Username}, "\n")
	known, ok := s.discovered.Get(key)
	if !ok || s.now().Sub(known.at) > rediscover || call.User == "" { // a test of the connection has no user
		calendars, err := client.Discover(access.Admit(ctx))
		if err != nil {
			return nil, remote(access, err)
		}
		known = discovery{calendars, s.now()}
		s.discovered.Add(key, known)
	}
	return dav{client, known.calendars}, nil
}

func (d dav) between(ctx context.Context, from, to time.Time) (file ical.File, err error) {
	ctx = d.Access.Admit(ctx)
	for _, calendar := range d.calendars {
		var objects []caldav.Object
		if from.IsZero() {
			objects, err = d.All(ctx, calendar)
		} else {
			objects, err = d.Between(ctx, calendar, from.Add(-davMargin), to.Add(davMargin))
		}
		if err != nil {
			return file, remote(d.Access, err)
		}
		for _, o := range objects {
			file.Add(o.Text)
		}
	}
	return file, nil
}

func (d dav) get(ctx context.Context, uids []string) (map[string]caldav.Object, error) {
	seen, found := map[string]caldav.Object{}, map[string]caldav.Object{}
	for _, calendar := range d.calendars {
		objects, err := d.candidates(d.Access.Admit(ctx), calendar, uids)
		if err != nil {
			return nil, remote(d.Access, err)
		}
		for _, o := range objects {
			// An invitation can be both in the user's calendar and in one that is shared with them.
			if uid := ical.UID(o.Text); seen[uid].Text == "" || calendar.Writable {
				seen[uid] = o
			}
		}
	}
	for _, uid := range uids {
		if o, ok := seen[uid]; ok {
			found[uid] = o
		}
	}
	return found, nil
}

func (d dav) candidates(ctx context.Context, calendar caldav.Calendar, uids []string) (all []caldav.Object, err error) {
	if len(uids) > maxSearches {
		return d.All(ctx, calendar)
	}
	for _, uid := range uids {
		objects, err := d.Search(ctx, calendar, uid)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (d dav) put(ctx context.Context, edits []edit) error {
	for i, e := range edits {
		if e.old.Path == "" {
			calendar, err := d.ForNew(d.calendars)
			if err != nil {
				return remote(d.Access, err)
			}
			e.old.Path = calendar.PathFor(e.uid)
		}
		text := ""
		if e.event != nil {
			text = e.event.Portable()
		}
		if err := d.Replace(d.Access.Admit(ctx), e.old, text); err != nil {
			if len(edits) > 1 {
				err = fmt.Errorf("after %d of %d events, at %s: %w", i, len(edits), e.uid, err)
			}
			return remote(d.Access, err)
		}
	}
	return nil
}
