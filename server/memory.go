package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"errand/agent"
	"errand/permissions"
	"errand/permissions/accounts"
	"errand/store"
	"errand/tools"
	"errand/tools/memory"
)

// MemoryPlace says whose keys are meant.
type MemoryPlace struct {
	Scope     string `query:"scope" json:"scope,omitempty" enum:"agent,user,workspace" doc:"Default user; in a list, all"`
	Agent     string `query:"agent" json:"agent,omitempty" doc:"For the scope agent. Default the caller's token; in a list, all"`
	Workspace string `query:"workspace" json:"workspace,omitempty" doc:"Default the caller's own"`
}

// MemoryValue is a key's next version.
type MemoryValue struct {
	Value     json.RawMessage `json:"value"`
	Type      string          `json:"type,omitempty"`
	IfVersion *int64          `json:"if_version,omitempty" doc:"Store only over this version; 0 if the key must be new"`
}

// NewMemory is a value with its place and key.
type NewMemory struct {
	Key string `json:"key"`
	MemoryPlace
	MemoryValue
}

// MemoryKey is the input that names one memory.
type MemoryKey struct {
	Key string `path:"key"`
	MemoryPlace
}

// Resolve decodes the key, which Echo does or does not, depending on the characters in it.
func (in *MemoryKey) Resolve(ctx huma.Context) []error {
	u := ctx.URL()
	escaped, _, _ := strings.Cut(strings.TrimPrefix(u.EscapedPath(), "/api/memory/"), "/")
	in.Key, _ = url.PathUnescape(escaped) // EscapedPath is always valid
	return nil
}

type memorySearch struct {
	MemoryPlace
	Paging
	Query   string `query:"q" doc:"Words that must all occur"`
	Type    string `query:"type"`
	Deleted bool   `query:"deleted" doc:"List the keys that a task deleted, whose versions are kept until they are erased"`
}

// memorySpace resolves a place under the rules for the tool that does the same, so that the API is no way around them.
func (c *Caller) memorySpace(place MemoryPlace, action string) (store.MemorySpace, error) {
	w, err := c.Workspace(place.Workspace)
	if err != nil {
		return store.MemorySpace{}, err
	}
	if place.Agent != "" && c.NeedUnlimited() != nil && place.Agent != c.Who().Token {
		return store.MemorySpace{}, huma.Error403Forbidden("a token that lacks can_approve or has rules of its own can use no other agent's memory; leave agent out")
	}
	space, err := memory.Space(&tools.Env{User: c.Name, Workspace: w.Name, Agent: cmp.Or(place.Agent, c.Who().Token)}, place.Scope)
	if err != nil {
		return space, memoryError(err)
	}
	switch verdict := c.policy.Decide(c.Who(), w.Name, action, space.Scope); verdict.Effect {
	case permissions.Deny:
		return space, huma.Error403Forbidden(verdict.Reason)
	case permissions.Ask:
		return space, c.NeedApprover()
	}
	return space, nil
}

func memoryError(err error) error {
	if errors.Is(err, memory.ErrInvalid) {
		return accounts.Invalid("%v", err)
	}
	return err
}

// memoryPage replies with what find gives below the cursor, which is the position of the last memory shown.
func memoryPage(page Paging, position func(store.Memory) int64, find func(before int64, limit int) ([]store.Memory, error)) (*reply[List[store.Memory]], error) {
	before, err := strconv.ParseInt(cmp.Or(page.Cursor.key, "0"), 10, 64)
	if err != nil {
		return nil, accounts.Invalid("the cursor %q is not the next of an earlier page", page.Cursor.key)
	}
	found, err := find(before, page.Limit+1)
	if len(found) > page.Limit {
		return list(found[:page.Limit], strconv.FormatInt(position(found[page.Limit-1]), 10)), err
	}
	return list(found, ""), err
}

func memoryRoutes(api huma.API, db *store.DB) {
	save := func(ctx context.Context, in NewMemory) (*reply[store.Memory], error) {
		space, err := caller(ctx).memorySpace(in.MemoryPlace, "memory_store")
		if err != nil {
			return nil, err
		}
		m := store.Memory{MemorySpace: space, Key: in.Key, Type: in.Type, Value: in.Value, Author: caller(ctx).Name}
		m, err = memory.Save(ctx, db, m, in.IfVersion, "")
		return respond(m, memoryError(err))
	}

	handle(api, "GET /api/memory", "List memories", func(ctx context.Context, in *memorySearch) (*reply[List[store.Memory]], error) {
		words, err := memory.Words(in.Query)
		if err != nil {
			return nil, memoryError(err)
		}
		q := store.MemoryQuery{Words: words, Type: in.Type, Deleted: in.Deleted}
		only := cmp.Or(in.Agent, agent.Confined(ctx))
		for _, scope := range []string{memory.User, memory.Workspace, memory.Agent} {
			if in.Scope != "" && in.Scope != scope {
				continue
			}
			space, err := caller(ctx).memorySpace(MemoryPlace{scope, cmp.Or(only, "any"), in.Workspace}, "memory_query")
			if scope == memory.Agent {
				space.Agent = only
			}
			if err == nil {
				q.Spaces = append(q.Spaces, space)
			} else if in.Scope != "" || errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		return memoryPage(in.Paging, func(m store.Memory) int64 { return m.ID }, func(before int64, limit int) ([]store.Memory, error) {
			q.Before, q.Limit = before, limit
			return db.FindMemories(ctx, q)
		})
	})

	handle(api, "POST /api/memory", "Store a memory", func(ctx context.Context, in *struct{ Body NewMemory }) (*reply[store.Memory], error) {
		return save(ctx, in.Body)
	}, created)

	handle(api, "PUT /api/memory/{key}", "Change a memory", func(ctx context.Context, in *struct {
		MemoryKey
		Body MemoryValue
	}) (*reply[store.Memory], error) {
		return save(ctx, NewMemory{in.Key, in.MemoryPlace, in.Body})
	})

	handle(api, "GET /api/memory/{key}", "Get a memory", func(ctx context.Context, in *MemoryKey) (*reply[store.Memory], error) {
		space, err := caller(ctx).memorySpace(in.MemoryPlace, "memory_get")
		if err != nil {
			return nil, err
		}
		return respond(db.Memory(ctx, space, in.Key))
	})

	handle(api, "GET /api/memory/{key}/versions", "List a memory's versions", func(ctx context.Context, in *struct {
		MemoryKey
		Paging
	}) (*reply[List[store.Memory]], error) {
		space, err := caller(ctx).memorySpace(in.MemoryPlace, "memory_get")
		if err != nil {
			return nil, err
		}
		return memoryPage(in.Paging, func(m store.Memory) int64 { return m.Version }, func(before int64, limit int) ([]store.Memory, error) {
			return db.MemoryVersions(ctx, space, in.Key, before, limit)
		})
	})

	handle(api, "DELETE /api/memory/{key}", "Erase a memory", func(ctx context.Context, in *MemoryKey) (*none, error) {
		space, err := caller(ctx).memorySpace(in.MemoryPlace, "memory_delete")
		if err != nil {
			return nil, err
		}
		return nil, db.EraseMemory(ctx, space, in.Key)
	})
}
