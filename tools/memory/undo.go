package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"errand/store"
	"errand/tools"
)

const kind = "memory"

// image names a value and holds no copy of it, so that erasing a memory leaves none with undo.
type image struct{ Type, Hash string }

// resourceOf is SCOPE/KEY, or agent:NAME/KEY: the task that undoes a write has
// the same user and workspace, but need not have the same agent.
func resourceOf(m store.Memory) string {
	if m.Scope == Agent {
		return Agent + ":" + url.PathEscape(m.Agent) + "/" + m.Key
	}
	return m.Scope + "/" + m.Key
}

func split(resource string) (scope, agent, key string) {
	scope, key, _ = strings.Cut(resource, "/")
	scope, agent, _ = strings.Cut(scope, ":")
	agent, _ = url.PathUnescape(agent) // resourceOf escaped it
	return scope, agent, key
}

func locate(call *tools.Call, resource string) (store.Memory, error) {
	scope, agent, key := split(resource)
	space, err := Space(&tools.Env{User: call.User, Workspace: call.Workspace, Agent: agent}, scope)
	return store.Memory{MemorySpace: space, Key: key, Author: call.User, Task: call.Task}, err
}

func (k keeper) Current(ctx context.Context, call *tools.Call, resource string) ([]byte, error) {
	m, err := locate(call, resource)
	if err == nil {
		m, err = k.db.Memory(ctx, m.MemorySpace, m.Key)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return json.Marshal(image{m.Type, m.Hash})
}

func (k keeper) Restore(ctx context.Context, call *tools.Call, resource string, encoded []byte) error {
	m, err := locate(call, resource)
	if err != nil {
		return err
	}
	if encoded != nil {
		var was image
		if err := json.Unmarshal(encoded, &was); err != nil {
			return err
		}
		m.Type = was.Type
		if m.Value, err = k.db.MemoryValue(ctx, m.MemorySpace, m.Key, was.Hash); errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("%s was erased, so its earlier value is gone", k.Describe(resource, nil))
		} else if err != nil {
			return err
		}
	}
	if _, err = Save(ctx, k.db, m, nil, call.Key); errors.Is(err, store.ErrNotFound) {
		return nil // it was to be deleted, and is
	}
	return err
}

func (keeper) Need(resource string) tools.Need {
	scope, _, _ := split(resource)
	return tools.Need{Action: "memory_store", Resource: scope}
}

func (keeper) Describe(resource string, _ []byte) string {
	scope, _, key := split(resource)
	return fmt.Sprintf("the %s memory %q", scope, key)
}
