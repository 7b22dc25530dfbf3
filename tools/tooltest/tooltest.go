// Package tooltest runs a tool in a test, without a task around it.
package tooltest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/tools"
)

// Host records what a call does and refuses what Deny matches.
type Host struct {
	Deny   func(tools.Need) bool
	Answer func(question string) string

	mu      sync.Mutex
	printed strings.Builder
	secrets []string
}

// NewCall returns a call by the user admin in a new, empty workspace.
func NewCall(t testing.TB) (*tools.Call, *Host) {
	t.Helper()
	host := &Host{}
	env := &tools.Env{
		Task: rand.Text(), User: "admin", Workspace: "admin", Dir: t.TempDir(), Zone: time.UTC,
		WorkStart: "09:00", WorkEnd: "17:00", WorkDays: []time.Weekday{1, 2, 3, 4, 5}, MaxValue: 32 << 20,
	}
	return &tools.Call{Env: env, Key: rand.Text(), Host: host}, host
}

// Run validates, assesses and runs a call. It returns the output as a plan would see it.
func Run(ctx context.Context, tool *tools.Tool, call *tools.Call, args any) (map[string]any, error) {
	raw, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	bound, err := tool.Bind(raw)
	if err != nil {
		return nil, err
	}
	a, err := bound.Assess(ctx, call.Env)
	if err != nil {
		return nil, err
	}
	for _, need := range a.Needs {
		if err := call.Visit(need); err != nil {
			return nil, err
		}
	}
	result, err := bound.Run(ctx, call)
	if err != nil {
		return nil, err
	}
	if raw, err = json.Marshal(result); err != nil {
		return nil, err
	}
	var out map[string]any
	return out, json.Unmarshal(raw, &out)
}

// Visit implements tools.Host.
func (h *Host) Visit(need tools.Need) error {
	if !h.Allowed(need) {
		return fmt.Errorf("%s on %s is denied", need.Action, need.Resource)
	}
	return nil
}

// Allowed implements tools.Host.
func (h *Host) Allowed(need tools.Need) bool { return h.Deny == nil || !h.Deny(need) }

// Restricted implements tools.Host.
func (h *Host) Restricted(string) bool { return h.Deny != nil }

// Print implements tools.Host.
func (h *Host) Print(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.printed.WriteString(text)
}

// Printed is all that the call has printed.
func (h *Host) Printed() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.printed.String()
}

// Conceal implements tools.Host.
func (h *Host) Conceal(secret string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.secrets = append(h.secrets, secret)
}

// Concealed reports whether the call asked for a secret to be masked.
func (h *Host) Concealed(secret string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Contains(h.secrets, secret)
}

// Question implements tools.Host.
func (h *Host) Question(_ context.Context, text string) (string, error) {
	if h.Answer == nil {
		return "", errors.New("nobody answers")
	}
	return h.Answer(text), nil
}
