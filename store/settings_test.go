package store_test

import (
	"errors"
	"testing"

	"errand/store"
	"errand/store/storetest"
)

func TestASettingKeepsItsLastValue(t *testing.T) {
	db, ctx, got := storetest.Open(t), t.Context(), ""
	if err := db.Setting(ctx, "model", &got); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("before it is set: %v", err)
	}
	err := errors.Join(db.SetSetting(ctx, "model", "first"), db.SetSetting(ctx, "model", "last"), db.Setting(ctx, "model", &got))
	if err != nil || got != "last" {
		t.Errorf("got %q, %v", got, err)
	}
}
