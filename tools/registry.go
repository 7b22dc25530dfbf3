package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Ledger records a definition and returns its version. It refuses a name and version that
// it has seen with other content, and numbers definitions whose version is zero.
type Ledger func(ctx context.Context, name string, version int, hash string, definition []byte) (int, error)

// Registry holds the current version of each tool.
type Registry struct {
	ledger Ledger

	mu       sync.RWMutex
	byName   map[string]*Tool
	releases []func(task string)
}

// NewRegistry returns an empty registry. With a nil ledger, versions are not recorded.
func NewRegistry(ledger Ledger) *Registry {
	return &Registry{ledger: ledger, byName: map[string]*Tool{}}
}

// Add registers tools, each in place of any earlier version.
func (r *Registry) Add(ctx context.Context, tools ...*Tool) error {
	for _, t := range tools {
		if r.ledger != nil {
			version, err := r.ledger(ctx, t.Name, t.Version, t.Hash(), t.Definition())
			if err != nil {
				return fmt.Errorf("register tool %s: %w", t.Name, err)
			}
			t.Version = version
		}
		r.mu.Lock()
		r.byName[t.Name] = t
		r.mu.Unlock()
	}
	return nil
}

// Remove withdraws a tool that its server no longer offers.
func (r *Registry) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byName, name)
}

// Get returns the named tool, or nil.
func (r *Registry) Get(name string) *Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byName[name]
}

// All returns the tools in order of name.
func (r *Registry) All() []*Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.byName), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
}

// OnRelease adds a function that frees what a tool keeps for one task, such as a browser.
// It is called for every task that ends, so it must be quick when there is nothing to free.
func (r *Registry) OnRelease(release func(task string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.releases = append(r.releases, release)
}

// Release tells the tools that a task has ended.
func (r *Registry) Release(task string) {
	r.mu.RLock()
	releases := r.releases
	r.mu.RUnlock()
	for _, release := range releases {
		release(task)
	}
}
