package store_test

import (
	"testing"

	"errand/store"
)

func TestAReaderOfADeletedTaskIsNotGivenTheNext(t *testing.T) {
	both(t, func(t *testing.T, db *store.DB) {
		deleted := add(t, db, "a", "ann")
		ok(t, db.DeleteTask(t.Context(), *deleted, []byte("{}\n"), nil))
		add(t, db, "b", "bob")
		same(t, len(must(db.Journal(t.Context(), deleted.N, 1))), 0)
	})
}
