package server

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"errand/agent"
	"errand/agent/journal"
	"errand/permissions/accounts"
	"errand/store"
)

// List is the body of every reply that lists things.
type List[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next" doc:"The cursor of the next page; empty on the last"`
}

// list replies with items and the cursor of what follows them.
func list[T any](items []T, next string) *reply[List[T]] {
	if items == nil {
		items = []T{}
	}
	return &reply[List[T]]{List[T]{items, next}}
}

// Paging is the input that chooses a page of a list.
type Paging struct {
	Cursor cursor `query:"cursor" doc:"The previous page's next"`
	Limit  int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
}

// cursor is the key of a page's last item. It travels escaped, as JSON would change a file's name that is not UTF-8.
type cursor struct{ key string }

func (c *cursor) UnmarshalText(text []byte) (err error) {
	c.key, err = url.PathUnescape(string(text))
	return err
}

// paged replies with one page of items, which are in order of key.
func paged[T any](items []T, page Paging, key func(T) string) *reply[List[T]] {
	start, found := slices.BinarySearchFunc(items, page.Cursor.key, func(item T, last string) int { return strings.Compare(key(item), last) })
	if found {
		start++
	}
	if items = items[start:]; len(items) > page.Limit {
		return list(items[:page.Limit], url.PathEscape(key(items[page.Limit-1])))
	}
	return list(items, "")
}

// Newest is the input that chooses a page of tasks, or of things that belong to them, newest first.
type Newest struct {
	Cursor string `query:"cursor" doc:"The previous page's next"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// before is the number of the last task of the page before, or zero.
func (p Newest) before() (int64, error) {
	n, err := strconv.ParseInt(p.Cursor, 10, 64)
	if p.Cursor != "" && (err != nil || n < 1) {
		return 0, accounts.Invalid("the cursor %q is not the next of an earlier page", p.Cursor)
	}
	return n, nil
}

// rows returns one page of the tasks that a filter chooses, and the cursor of the next.
func (p Newest) rows(ctx context.Context, db *store.DB, filter store.TaskFilter) (rows []store.Task, next string, err error) {
	filter.Token, filter.Limit = agent.Confined(ctx), p.Limit+1
	if filter.Before, err = p.before(); err != nil {
		return nil, "", err
	}
	if rows, err = db.Tasks(ctx, filter); len(rows) > p.Limit {
		rows, next = rows[:p.Limit], strconv.FormatInt(rows[p.Limit-1].N, 10)
	}
	return rows, next, err
}

// eachTask folds tasks one at a time. It passes over those that were deleted since they were listed.
func eachTask(ctx context.Context, db *store.DB, rows []store.Task, use func(*journal.Task) error) error {
	for _, row := range rows {
		t := journal.New(db, row)
		err := t.CatchUp(ctx)
		if err == nil {
			err = use(t)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

// listOf replies with what describe says of each task on a page.
func listOf[T any](ctx context.Context, db *store.DB, page Newest, filter store.TaskFilter, describe func(*journal.Task) ([]T, error)) (*reply[List[T]], error) {
	rows, next, err := page.rows(ctx, db, filter)
	if err != nil {
		return nil, err
	}
	var items []T
	err = eachTask(ctx, db, rows, func(t *journal.Task) error {
		described, err := describe(t)
		if err == nil {
			items = append(items, described...)
		}
		return err
	})
	return list(items, next), err
}
