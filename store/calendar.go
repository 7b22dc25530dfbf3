package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// briefEvent bounds how far past a period the index is read for events that end after it.
// Longer ones, such as endless series, are few and are looked at one by one.
const briefEvent = 14 * 24 * time.Hour

// CalendarEdit replaces one event of a built-in calendar. An empty text stands for no event.
type CalendarEdit struct {
	UID, Old, New string
	// All occurrences of the new event lie between these two.
	Starts, Ends time.Time
}

// CalendarEvent returns an event's iCalendar text, or "" if there is none.
func (db *DB) CalendarEvent(ctx context.Context, owner, uid string) (string, error) {
	text, err := one(ctx, db, column[string], `SELECT ics FROM calendar_events WHERE owner = ? AND uid = ?`, owner, uid)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return text, err
}

// CalendarEvents returns the texts of the events that may occur in a period.
func (db *DB) CalendarEvents(ctx context.Context, owner string, from, to time.Time) ([]string, error) {
	return all(ctx, db, column[string], `SELECT ics FROM calendar_events
		WHERE owner = ? AND brief = ? AND ends_at BETWEEN ? AND ? AND starts_at <= ?
		UNION ALL SELECT ics FROM calendar_events WHERE owner = ? AND brief = ? AND ends_at >= ? AND starts_at <= ?`,
		owner, true, from.UnixMilli(), to.Add(briefEvent).UnixMilli(), to.UnixMilli(), owner, false, from.UnixMilli(), to.UnixMilli())
}

// EditCalendar makes all the edits or none. It returns ErrConflict if an event is no longer as Old has it.
func (db *DB) EditCalendar(ctx context.Context, owner string, edits []CalendarEdit) error {
	return db.write(ctx, func(t *tx) (err error) {
		for i := 0; err == nil && i < len(edits); i++ {
			e := edits[i]
			if e.Old != "" {
				err = t.change(ErrConflict, `DELETE FROM calendar_events WHERE owner = ? AND uid = ? AND ics = ?`, owner, e.UID, e.Old)
			}
			if err == nil && e.New != "" {
				err = t.change(ErrConflict, `INSERT INTO calendar_events (owner, uid, starts_at, ends_at, brief, ics)
					VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
					owner, e.UID, e.Starts.UnixMilli(), e.Ends.UnixMilli(), e.Ends.Sub(e.Starts) <= briefEvent, e.New)
			}
			if err != nil {
				err = fmt.Errorf("event %s: %w", e.UID, err)
			}
		}
		return err
	})
}

// SaveCalendarBatch names a list of events.
func (db *DB) SaveCalendarBatch(ctx context.Context, owner, id string, uids []string) error {
	return db.exec(ctx, `INSERT INTO calendar_batches (owner, id, uids) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, owner, id, asJSON{uids})
}

// CalendarBatch returns a named list of events.
func (db *DB) CalendarBatch(ctx context.Context, owner, id string) ([]string, error) {
	return one(ctx, db, func(uids *[]string) []any { return []any{asJSON{uids}} },
		`SELECT uids FROM calendar_batches WHERE owner = ? AND id = ?`, owner, id)
}
