package connection

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	testTimeout = 30 * time.Second
	pinTimeout  = 5 * time.Second
)

// Check tries a connection. It may call Vault.SetPin.
type Check func(ctx context.Context, a *Access) error

// OnTest sets the check for a kind. Call it while wiring, before the vault is in use.
func (v *Vault) OnTest(kind string, check Check) { v.checks[kind] = check }

// OnPin sets, likewise, how a kind learns its pin. That must send no secret.
func (v *Vault) OnPin(kind string, learn Check) { v.pins[kind] = learn }

// SetPin records what the server showed, unless the connection was changed or pinned otherwise since it was opened.
func (v *Vault) SetPin(ctx context.Context, a *Access, pin string) error {
	pinned := a.row
	pinned.Pin = pin
	err := v.db.ReplaceConnection(ctx, a.row, pinned)
	if err == nil {
		a.row, a.Pin = pinned, pin
	}
	return err
}

// Pin returns the connection with the pin that its server shows now, if its kind has one and it lacks it.
// A server that does not answer may be asleep, so that is no fault: the first contact pins it.
func (v *Vault) Pin(ctx context.Context, user string, c Connection) Connection {
	learn := v.pins[c.Kind]
	if learn == nil || c.Pin != "" {
		return c
	}
	ctx, cancel := context.WithTimeout(ctx, pinTimeout)
	defer cancel()
	if ctx, a, err := v.Open(ctx, user, c.Name); err == nil && learn(ctx, a) == nil {
		return a.Connection
	}
	return c
}

// TestResult is the outcome of a test.
type TestResult struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// Test tries a connection with the check for its kind.
func (v *Vault) Test(ctx context.Context, user, name string) (TestResult, error) {
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	ctx, a, err := v.Open(ctx, user, name)
	if errors.Is(err, errLostKey) {
		return TestResult{Error: err.Error()}, nil
	} else if err != nil {
		return TestResult{}, err
	}
	check, ok := v.checks[a.Kind]
	if !ok {
		return TestResult{}, fmt.Errorf("no tool here uses %s connections", a.Kind)
	}
	if err := check(ctx, a); err != nil {
		return TestResult{Error: a.Mask(err.Error())}, nil
	}
	return TestResult{OK: true}, nil
}
