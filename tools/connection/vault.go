// Package connection keeps users' outside addresses and their secrets.
package connection

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"errand/store"
	"errand/tools"
	"errand/tools/guard"
)

// The kinds of connection.
const (
	HTTP    = "http"
	SearXNG = "searxng"
	Brave   = "brave"
	Tavily  = "tavily"
	CalDAV  = "caldav"
	ICS     = "ics"
	SFTP    = "sftp"
	Ntfy    = "ntfy"
	Webhook = "webhook"
)

const (
	testTimeout = 30 * time.Second
	pinTimeout  = 5 * time.Second
)

// Connection is what may be shown of a connection. It holds no secret.
type Connection struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	URL      string `json:"url" doc:"The address, with … in place of any part that may be secret"`
	Host     string `json:"host" doc:"The only host that is sent the secret"`
	Username string `json:"username,omitempty"`
	Header   string `json:"header,omitempty"`
	Pin      string `json:"pin,omitempty" doc:"What the server must show to be trusted, such as an SFTP host key"`
	// Address is the canonical host:port.
	Address string `json:"-"`
	// Admits says that the host may be private, because the owner is an admin.
	Admits bool `json:"-"`
}

// Need is the least that the rules must allow for the connection to be of use.
func (c Connection) Need() tools.Need {
	switch c.Kind {
	case HTTP:
		return tools.Need{Action: "http_request", Resource: c.Host}
	case CalDAV, ICS:
		return tools.Need{Action: "calendar_list", Resource: c.Name}
	case SFTP:
		return tools.Need{Action: "upload", Resource: c.Name}
	case Ntfy, Webhook:
		return tools.Need{Action: "notify", Resource: c.Name}
	}
	return tools.Need{Action: "web_search", Resource: c.Host}
}

// Check tries a connection. It may call Vault.SetPin.
type Check func(ctx context.Context, a *Access) error

// Vault holds every user's connections.
type Vault struct {
	db     *store.DB
	key    *Key
	checks map[string]Check
	pins   map[string]Check
}

// NewVault returns a vault whose secrets are sealed with key.
func NewVault(db *store.DB, key *Key) *Vault {
	return &Vault{db: db, key: key, checks: map[string]Check{}, pins: map[string]Check{}}
}

// OnTest sets the check for a kind. Call it while wiring, before the vault is in use.
func (v *Vault) OnTest(kind string, check Check) { v.checks[kind] = check }

// OnPin sets, likewise, how a kind learns its pin. That must send no secret.
func (v *Vault) OnPin(kind string, learn Check) { v.pins[kind] = learn }

func describe(row store.Connection) Connection {
	c := Connection{Name: row.Name, Kind: row.Kind, URL: row.URL, Username: row.Username, Header: row.Header, Pin: row.Pin, Admits: row.Admin}
	if u, err := url.Parse(row.URL); err == nil {
		c.Host, c.Address = guard.Host(u), guard.Address(u)
	}
	return c
}

// Get returns a user's connection. If there is none, the error wraps store.ErrNotFound and names those there are.
func (v *Vault) Get(ctx context.Context, user, name string) (Connection, error) {
	row, err := v.row(ctx, user, name)
	return describe(row), err
}

func (v *Vault) row(ctx context.Context, user, name string) (store.Connection, error) {
	row, err := v.db.Connection(ctx, user, name)
	if !errors.Is(err, store.ErrNotFound) {
		return row, err
	}
	others, _ := v.OfKind(ctx, user) // only for the hint
	if len(others) == 0 {
		return row, fmt.Errorf("%w; add it under Connections", err)
	}
	return row, fmt.Errorf("%w; there are: %s", err, Names(others))
}

// Names lists connections for a message.
func Names(list []Connection) string {
	names := make([]string, len(list))
	for i, c := range list {
		names[i] = fmt.Sprintf("%s (%s)", c.Name, c.Kind)
	}
	return strings.Join(names, ", ")
}

// OfKind lists a user's connections of the given kinds, or of all kinds, by name.
func (v *Vault) OfKind(ctx context.Context, user string, kinds ...string) ([]Connection, error) {
	rows, err := v.db.Connections(ctx, user)
	list := []Connection{}
	for _, row := range rows {
		if len(kinds) == 0 || slices.Contains(kinds, row.Kind) {
			list = append(list, describe(row))
		}
	}
	return list, err
}

// Use opens a connection for a call and masks its secrets in all that the call prints or returns.
// In the returned context the guard admits the connection's own private host, if its owner is an admin.
func (v *Vault) Use(ctx context.Context, call *tools.Call, name string) (context.Context, *Access, error) {
	ctx, a, err := v.Open(ctx, call.User, name)
	if err == nil {
		for _, secret := range a.secrets() {
			call.Conceal(secret)
		}
	}
	return ctx, a, err
}

// Open is Use outside a call. Pass any error that comes of using the connection through Access.Mask.
func (v *Vault) Open(ctx context.Context, user, name string) (context.Context, *Access, error) {
	row, err := v.row(ctx, user, name)
	if err != nil {
		return ctx, nil, err
	}
	a, err := v.unseal(row)
	if err != nil {
		return ctx, nil, err
	}
	return a.Admit(ctx), a, nil
}

// Admit returns a context in which the guard treats the connection's host as Use would.
func (c Connection) Admit(ctx context.Context) context.Context {
	if c.Admits {
		return guard.Admit(ctx, c.Address)
	}
	return ctx
}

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
		return TestResult{Error: a.Mask(err).Error()}, nil
	}
	return TestResult{OK: true}, nil
}
