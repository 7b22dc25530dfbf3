package calendar

import (
	"context"
	"time"

	"errand/store"
	"errand/tools/calendar/caldav"
	"errand/tools/calendar/ical"
)

// builtin is a user's calendar in the database.
type builtin struct {
	db    *store.DB
	owner string
}

func (b builtin) between(ctx context.Context, from, to time.Time) (file ical.File, err error) {
	texts, err := b.db.CalendarEvents(ctx, b.owner, from, to)
	for _, text := range texts {
		file.Add(text)
	}
	return file, err
}

func (b builtin) get(ctx context.Context, uids []string) (map[string]caldav.Object, error) {
	found := map[string]caldav.Object{}
	for _, uid := range uids {
		text, err := b.db.CalendarEvent(ctx, b.owner, uid)
		if err != nil {
			return nil, err
		}
		if text != "" {
			found[uid] = caldav.Object{Text: text}
		}
	}
	return found, nil
}

func (b builtin) put(ctx context.Context, edits []edit) error {
	rows := make([]store.CalendarEdit, len(edits))
	for i, e := range edits {
		if err := ctx.Err(); err != nil {
			return err
		}
		if rows[i] = (store.CalendarEdit{UID: e.uid, Old: e.old.Text}); e.event != nil {
			rows[i].New = e.event.String()
			rows[i].Starts, rows[i].Ends = e.event.Span()
		}
	}
	return b.db.EditCalendar(ctx, b.owner, rows)
}
