package journal

import (
	"context"
	"errors"
	"iter"

	"errand/store"
)

// Earlier yields the tasks that came before one in its conversation, newest first, folding each only when it is reached.
func Earlier(ctx context.Context, db *store.DB, row store.Task) iter.Seq2[*Task, error] {
	return func(yield func(*Task, error) bool) {
		filter := store.TaskFilter{Owner: row.Owner, Conversation: row.Conversation, Before: row.N, Limit: 20}
		for more := row.Conversation != row.ID; more; {
			rows, err := db.Tasks(ctx, filter)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, row := range rows {
				t := New(db, row)
				if err := t.CatchUp(ctx); !errors.Is(err, store.ErrNotFound) && !yield(t, err) {
					return
				}
				filter.Before = row.N
			}
			more = len(rows) == filter.Limit
		}
	}
}
