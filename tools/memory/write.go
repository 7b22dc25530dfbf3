package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"errand/store"
	"errand/tools"
)

type storeIn struct {
	Key       string          `json:"key"`
	Value     json.RawMessage `json:"value"`
	Scope     string          `json:"scope,omitempty" jsonschema:"default user"`
	Type      string          `json:"type,omitempty" jsonschema:"any label, such as preference"`
	IfVersion *int64          `json:"if_version,omitempty" jsonschema:"store only over this version; 0 if the key must be new"`
}

func (in storeIn) address() (string, string) { return in.Scope, in.Key }

type writeOut struct {
	Key     string `json:"key"`
	Scope   string `json:"scope"`
	Version int64  `json:"version"`
	Hash    string `json:"hash,omitempty"`
}

func (k keeper) delete(ctx context.Context, call *tools.Call, in keyIn) (writeOut, error) {
	return k.store(ctx, call, storeIn{Key: in.Key, Scope: in.Scope})
}

func (k keeper) store(ctx context.Context, call *tools.Call, in storeIn) (writeOut, error) {
	space, err := Space(call.Env, in.Scope)
	if err != nil {
		return writeOut{}, err
	}
	m := store.Memory{MemorySpace: space, Key: in.Key, Type: in.Type, Value: in.Value, Author: call.User, Task: call.Task}
	resource := resourceOf(m)
	// Tasks take turns at a key, or one could record another's write as its own and later undo it.
	// Keys share a few locks, since each lock is a file.
	lock := fmt.Sprint(kind, crc32.ChecksumIEEE([]byte(resource))%64)
	err = k.log.Exclusively(ctx, lock, func() error {
		before, err := k.latest(ctx, m)
		if err != nil {
			return err
		}
		var saved store.Memory
		failure := k.log.Change(ctx, call, kind, []string{resource}, func() (err error) {
			saved, err = Save(ctx, k.db, m, in.IfVersion, call.Key)
			return err
		})
		// The API takes no turn. A version that is not this call's shows that it wrote meanwhile.
		ctx := context.WithoutCancel(ctx)
		after, err := k.latest(ctx, m)
		if err == nil && after != before && (after != before+1 || after != saved.Version) {
			err = k.log.Doubt(ctx, call)
		}
		m = saved
		return errors.Join(failure, err)
	})
	return writeOut{m.Key, m.Scope, m.Version, m.Hash}, err
}

// latest is the number of a key's last version, deletions included, or zero.
func (k keeper) latest(ctx context.Context, m store.Memory) (int64, error) {
	versions, err := k.db.MemoryVersions(ctx, m.MemorySpace, m.Key, 0, 1)
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return versions[0].Version, nil
}
