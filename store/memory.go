package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// MemorySpace is a set of keys: a user's, that of one of a user's agents, or a workspace's.
// Just the fields that its scope needs are set.
type MemorySpace struct {
	Scope     string `json:"scope" enum:"agent,user,workspace"`
	Owner     string `json:"-"`
	Agent     string `json:"agent,omitempty"`
	Workspace string `json:"workspace,omitempty"`
}

func (s MemorySpace) tag() string { return tag(s.Scope, s.Owner, s.Agent, s.Workspace) }

// Memory is one version of a key. One without a hash records that the key was deleted.
type Memory struct {
	MemorySpace
	ID      int64           `json:"-"` // rises with time
	Key     string          `json:"key"`
	Version int64           `json:"version"`
	Type    string          `json:"type,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Hash    string          `json:"hash,omitempty" doc:"SHA-256 of the value as canonical JSON. Absent if this version is a deletion"`
	Author  string          `json:"author"`
	Task    string          `json:"task,omitempty"`
	Time    time.Time       `json:"time"`
}

const selectMemory = `SELECT m.id, m.scope, COALESCE(m.owner, ''), m.agent, COALESCE(m.workspace, ''), m.key, m.version, m.type,
	v.value, COALESCE(m.hash, ''), m.author, m.task, m.time FROM memories m LEFT JOIN memory_values v ON v.hash = m.hash `

func memoryFields(m *Memory) []any {
	return []any{
		&m.ID, &m.Scope, &m.Owner, &m.Agent, &m.Workspace, &m.Key, &m.Version, &m.Type,
		(*[]byte)(&m.Value), &m.Hash, &m.Author, &m.Task, millis{&m.Time},
	}
}

func noMemory(space MemorySpace, key string) error {
	return fmt.Errorf("memory %q in scope %s: %w", key, space.Scope, ErrNotFound)
}

func memoryVersions(ctx context.Context, from source, space MemorySpace, key string, before int64, limit int) ([]Memory, error) {
	return all(ctx, from, memoryFields, selectMemory+`WHERE m.space = ? AND m.key = ? AND m.version < ? ORDER BY m.version DESC LIMIT ?`,
		space.tag(), key, orLast(before), limit)
}

// MemoryVersions lists a key's versions, deletions too, from the newest below before. Zero means from the newest of all.
func (db *DB) MemoryVersions(ctx context.Context, space MemorySpace, key string, before int64, limit int) ([]Memory, error) {
	list, err := memoryVersions(ctx, db, space, key, before, limit)
	if err == nil && len(list) == 0 && before == 0 {
		err = noMemory(space, key)
	}
	return list, err
}

// Memory returns a key's current version, or ErrNotFound.
func (db *DB) Memory(ctx context.Context, space MemorySpace, key string) (Memory, error) {
	list, err := db.MemoryVersions(ctx, space, key, 0, 1)
	if err != nil {
		return Memory{}, err
	}
	if list[0].Hash == "" {
		return Memory{}, noMemory(space, key)
	}
	return list[0], nil
}

// MemoryValue returns a value that the key has had, unless it has been erased.
func (db *DB) MemoryValue(ctx context.Context, space MemorySpace, key, hash string) (json.RawMessage, error) {
	m, err := one(ctx, db, memoryFields, selectMemory+`WHERE m.space = ? AND m.key = ? AND m.hash = ? LIMIT 1`, space.tag(), key, hash)
	return m.Value, err
}

// SaveMemory adds a version of a key; one without a value deletes the key. It fills in ID, Version and Hash.
// ifVersion, unless nil, must be the current version, or zero for a key with no value; else the error is ErrConflict.
// If call is not empty, saving again with the same call changes nothing and returns the first result.
func (db *DB) SaveMemory(ctx context.Context, m Memory, ifVersion *int64, call string) (saved Memory, err error) {
	if m.Hash = ""; m.Value != nil {
		m.Hash = fmt.Sprintf("%x", sha256.Sum256(m.Value))
	}
	words := memoryWords(m)
	err = db.write(ctx, func(t *tx) (err error) {
		saved, err = one(ctx, t, memoryFields, selectMemory+`WHERE m.space = ? AND m.key = ? AND m.call_key = ?`, m.tag(), m.Key, call)
		if !errors.Is(err, ErrNotFound) {
			return err
		}
		versions, err := memoryVersions(ctx, t, m.MemorySpace, m.Key, 0, 1)
		if err != nil {
			return err
		}
		last := append(versions, Memory{})[0]
		current := last.Version
		if last.Hash == "" {
			current = 0
		}
		if ifVersion != nil && *ifVersion != current {
			return fmt.Errorf("%w: memory %q is at version %d, not %d; read it again", ErrConflict, m.Key, current, *ifVersion)
		}
		if m.Hash == "" && current == 0 {
			return noMemory(m.MemorySpace, m.Key)
		}
		saved, saved.Version = m, last.Version+1
		return t.addMemory(ctx, &saved, last.ID, words, call)
	})
	return saved, err
}

func (t *tx) addMemory(ctx context.Context, m *Memory, replaces int64, words, call string) (err error) {
	m.ID, err = one(ctx, t, column[int64], `INSERT INTO memories
		(space, scope, owner, agent, workspace, key, version, type, hash, author, task, call_key, time)
		VALUES (?, ?, NULLIF(?, ''), ?, NULLIF(?, ''), ?, ?, ?, NULLIF(?, ''), ?, ?, NULLIF(?, ''), ?) RETURNING id`,
		m.tag(), m.Scope, m.Owner, m.Agent, m.Workspace, m.Key, m.Version, m.Type, m.Hash, m.Author, m.Task, call, millis{&m.Time})
	if err == nil && m.Hash != "" {
		err = t.exec(`INSERT INTO memory_values (hash, value) VALUES (?, ?) ON CONFLICT DO NOTHING`, m.Hash, string(m.Value))
	}
	if err != nil {
		return err
	}
	return t.indexMemory(m, replaces, words)
}

// EraseMemory removes every version of a key, and its values and words, from the database's files.
func (db *DB) EraseMemory(ctx context.Context, space MemorySpace, key string) error {
	if err := db.change(ctx, noMemory(space, key), `DELETE FROM memories WHERE space = ? AND key = ?`, space.tag(), key); err != nil {
		return err
	}
	return db.Scrub(ctx)
}
