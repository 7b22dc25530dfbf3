// Package memory keeps what users and their tasks want remembered.
package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"errand/store"
	"errand/tools"
)

const (
	maxName  = 256 // characters of a key or a type
	maxValue = 1 << 20
)

// The scopes.
const (
	Agent     = "agent"
	User      = "user"
	Workspace = "workspace"
)

// ErrInvalid marks a request that is wrong in itself.
var ErrInvalid = errors.New("invalid memory request")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Space returns the keys that a scope means to a user, agent and workspace. No scope means User.
func Space(env *tools.Env, scope string) (store.MemorySpace, error) {
	switch scope {
	case "", User:
		return store.MemorySpace{Scope: User, Owner: env.User}, nil
	case Workspace:
		return store.MemorySpace{Scope: Workspace, Workspace: env.Workspace}, nil
	case Agent:
		if env.Agent == "" {
			return store.MemorySpace{}, invalid("the scope agent is for a named token or a routine, and there is none here; use the scope user")
		}
		return store.MemorySpace{Scope: Agent, Owner: env.User, Agent: env.Agent}, nil
	}
	return store.MemorySpace{}, invalid("there is no scope %q; use agent, user or workspace", scope)
}

// Save checks a memory and adds it as its key's next version, as store.DB.SaveMemory does.
func Save(ctx context.Context, db *store.DB, m store.Memory, ifVersion *int64, call string) (store.Memory, error) {
	for _, name := range []string{m.Key, m.Type} {
		if utf8.RuneCountInString(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return m, invalid("a key or type is one line of at most %d characters, and %.40q is not", maxName, name)
		}
	}
	if strings.TrimSpace(m.Key) == "" {
		return m, invalid("the key is empty")
	}
	if len(m.Value) > maxValue {
		return m, invalid("the value has %d bytes, and the limit is 1 MB; write it to a file and remember the path", len(m.Value))
	}
	if m.Value != nil {
		// Equal values get equal hashes, however they were spelt.
		value := jsontext.Value(m.Value).Clone()
		if err := value.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
			return m, invalid("the value is not valid JSON: %v", err)
		}
		m.Value = json.RawMessage(value)
	}
	m.Time = time.Now().UTC().Truncate(time.Millisecond)
	return db.SaveMemory(ctx, m, ifVersion, call)
}
