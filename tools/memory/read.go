package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"errand/store"
	"errand/tools"
)

const (
	usualResults = 20
	maxResults   = 200
)

type entry struct {
	Key     string `json:"key"`
	Value   any    `json:"value"`
	Scope   string `json:"scope"`
	Type    string `json:"type"`
	Version int64  `json:"version"`
	Hash    string `json:"hash"`
	Author  string `json:"author"`
	Task    string `json:"task"`
	Time    string `json:"time"`
}

func entryOf(m store.Memory, env *tools.Env) entry {
	return entry{m.Key, m.Value, m.Scope, m.Type, m.Version, m.Hash, m.Author, m.Task, m.Time.In(env.Zone).Format(time.RFC3339)}
}

type keyIn struct {
	Key   string `json:"key"`
	Scope string `json:"scope,omitempty" jsonschema:"default user"`
}

func (in keyIn) address() (string, string) { return in.Scope, in.Key }

func (k keeper) get(ctx context.Context, call *tools.Call, in keyIn) (entry, error) {
	space, err := Space(call.Env, in.Scope)
	if err != nil {
		return entry{}, err
	}
	m, err := k.db.Memory(ctx, space, in.Key)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w; memory_query finds the keys that there are", err)
	}
	return entryOf(m, call.Env), err
}

type queryIn struct {
	Query string `json:"query,omitempty" jsonschema:"a few words; leave out to list all"`
	Scope string `json:"scope,omitempty" jsonschema:"default all"`
	Type  string `json:"type,omitempty"`
	Limit int    `json:"limit,omitempty" jsonschema:"default 20"`
}

func (in queryIn) address() (string, string) { return in.Scope, "" }

type queryOut struct {
	Results   []entry `json:"results"`
	Partial   bool    `json:"partial" jsonschema:"none has all the words; these have some"`
	Truncated bool    `json:"truncated"`
}

func (k keeper) query(ctx context.Context, call *tools.Call, in queryIn) (out queryOut, err error) {
	limit := cmp.Or(in.Limit, usualResults)
	if limit < 1 || limit > maxResults {
		return out, invalid("the limit is %d; give one from 1 to %d", limit, maxResults)
	}
	q := store.MemoryQuery{Type: in.Type, Limit: limit + 1}
	if q.Words, err = Words(in.Query); err != nil {
		return out, err
	}
	for _, scope := range []string{User, Workspace, Agent} {
		// The gate has passed the named scope, or else User. The others are met on the way.
		wanted := scope == cmp.Or(in.Scope, User) || in.Scope == "" && call.Allowed(tools.Need{Action: "memory_query", Resource: scope})
		if space, err := Space(call.Env, scope); wanted && err == nil {
			q.Spaces = append(q.Spaces, space)
		}
	}
	found, err := k.db.FindMemories(ctx, q)
	if err == nil && len(found) == 0 && len(q.Words) > 1 {
		found, err = nearest(ctx, k.db, q)
		out.Partial = len(found) > 0
	}
	out.Results, out.Truncated = []entry{}, len(found) > limit
	for _, m := range found[:min(len(found), limit)] {
		out.Results = append(out.Results, entryOf(m, call.Env))
	}
	return out, err
}
