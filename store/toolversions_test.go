package store_test

import (
	"context"
	"errors"
	"testing"

	"errand/store"
	"errand/store/storetest"
	"errand/tools"
)

func TestRecordTool(t *testing.T) {
	var record tools.Ledger = storetest.Open(t).RecordTool
	// A write refuses a context that has ended and a prepared read does not, which tells them apart.
	noWrites, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx        context.Context
		name, hash string
		version    int
		want       int
		err        error
	}{
		{t.Context(), "read", "a", 1, 1, nil},
		{noWrites, "read", "a", 1, 1, nil},
		{t.Context(), "read", "b", 1, 1, store.ErrConflict},
		{t.Context(), "read", "b", 2, 2, nil},
		{t.Context(), "read", "a", 3, 3, nil},
		{t.Context(), "srv__echo", "a", 0, 1, nil},
		{t.Context(), "srv__echo", "b", 0, 2, nil},
		{noWrites, "srv__echo", "a", 0, 1, nil},
		{t.Context(), "srv__echo", "c", 0, 3, nil},
	} {
		if got, err := record(c.ctx, c.name, c.version, c.hash, []byte(c.hash)); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s version %d with hash %s: got %d, %v; want %d, %v", c.name, c.version, c.hash, got, err, c.want, c.err)
		}
	}
}
