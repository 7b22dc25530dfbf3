package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"errand/store"
	"errand/tools"
	"errand/tools/guard"
)

const hidden = "…"

// ErrInvalid is wrapped by every refusal of what a user entered.
var ErrInvalid = errors.New("invalid connection")

var kinds = map[string]struct {
	url, header string // defaults
	needsSecret bool
	secretURL   bool // whoever knows the address can use it
}{
	HTTP: {}, SearXNG: {}, CalDAV: {}, SFTP: {},
	Brave:  {url: "https://api.search.brave.com", header: "X-Subscription-Token", needsSecret: true},
	Tavily: {url: "https://api.tavily.com", needsSecret: true},
	ICS:    {secretURL: true}, Ntfy: {secretURL: true}, Webhook: {secretURL: true},
}

// Fields are what a user enters. In a change, a nil field stays as it is.
type Fields struct {
	URL      *string `json:"url,omitempty" maxLength:"4096" doc:"Optional for brave and tavily"`
	Secret   *string `json:"secret,omitempty" maxLength:"32768" doc:"A token, password or private key. It never comes back"`
	Username *string `json:"username,omitempty" maxLength:"256" doc:"Makes the secret a password"`
	Header   *string `json:"header,omitempty" maxLength:"256" doc:"The header that carries the secret, in place of a bearer token"`
	Pin      *string `json:"pin,omitempty" maxLength:"4096" doc:"An SFTP host key. Empty trusts the next one that is seen"`
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Add stores a new connection.
func (v *Vault) Add(ctx context.Context, user, name, kind string, f Fields) (Connection, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`).MatchString(name) || tools.IsUnknown(name) {
		return Connection{}, invalid("the name %q must be 1 to 64 letters, digits, - and _", name)
	}
	defaults, ok := kinds[kind]
	if !ok {
		return Connection{}, invalid("there is no kind %q; use one of: %s", kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	row := store.Connection{Owner: user, Name: name, Kind: kind, Header: defaults.header}
	if err := v.apply(&row, &Access{}, f); err != nil {
		return Connection{}, err
	}
	if err := v.db.AddConnection(ctx, row); err != nil {
		return Connection{}, err
	}
	return v.Get(ctx, user, name)
}

// Change updates a connection. A secret does not move to another host: it must be entered again.
func (v *Vault) Change(ctx context.Context, user, name string, f Fields) (Connection, error) {
	read, err := v.row(ctx, user, name)
	if err != nil {
		return Connection{}, err
	}
	old, err := v.unseal(read)
	if err != nil {
		// The key is lost, and with it all but what was shown.
		if f.Secret == nil && f.URL == nil {
			return Connection{}, invalid("%v", err)
		}
		old, f.URL = &Access{}, cmp.Or(f.URL, &read.URL)
	}
	row := read
	if err := v.apply(&row, old, f); err != nil {
		return Connection{}, err
	}
	return describe(row), v.db.ReplaceConnection(ctx, read, row)
}

// Delete erases a connection.
func (v *Vault) Delete(ctx context.Context, user, name string) error {
	return v.db.DeleteConnection(ctx, user, name)
}

func (v *Vault) apply(row *store.Connection, old *Access, f Fields) (err error) {
	endpoint := old.Endpoint
	// A form sends back the address that it was shown.
	if address := entered(f.URL, old.URL); endpoint == nil || address != old.URL {
		if endpoint, err = parse(row.Kind, cmp.Or(address, kinds[row.Kind].url)); err != nil {
			return err
		}
	}
	if user := endpoint.User; user != nil {
		if password, ok := user.Password(); ok && entered(f.Secret, "") == "" {
			f.Secret = &password
		}
		f.Username, endpoint.User = new(cmp.Or(entered(f.Username, ""), user.Username())), nil
	}
	if old.Endpoint != nil && !old.Covers(endpoint) {
		if old.Secret != "" && f.Secret == nil {
			return invalid("the secret is bound to %s://%s; enter it again for the new address", old.Endpoint.Scheme, old.Host)
		}
		row.Pin = ""
	}
	secret := entered(f.Secret, old.Secret)
	row.Username, row.Header, row.Pin = entered(f.Username, row.Username), entered(f.Header, row.Header), entered(f.Pin, row.Pin)
	switch {
	case secret == "" && kinds[row.Kind].needsSecret:
		return invalid("a %s connection needs its API key as the secret", row.Kind)
	case row.Header != "" && !httpguts.ValidHeaderFieldName(row.Header):
		return invalid("the header must be a name alone, such as X-API-Key")
	case row.Kind == Ntfy && strings.Trim(endpoint.Path, "/") == "":
		return invalid("the url must end in a topic, as in https://ntfy.sh/TOPIC")
	}
	row.URL = shown(row.Kind, *endpoint)
	v.seal(row, endpoint, secret)
	return nil
}

// entered drops the space and line ends that come with pasting.
func entered(value *string, otherwise string) string {
	if value == nil {
		return otherwise
	}
	return strings.TrimSpace(*value)
}

func parse(kind, address string) (*url.URL, error) {
	if address == "" || strings.HasSuffix(address, hidden) {
		return nil, invalid("a %s connection needs its whole url", kind)
	}
	schemes := []string{"https", "http"}
	if kind == SFTP {
		schemes = []string{"sftp"}
	}
	if _, rest, ok := strings.Cut(address, "://"); !ok {
		address = schemes[0] + "://" + address
	} else if kind == ICS && strings.HasPrefix(strings.ToLower(address), "webcal") {
		address = "https://" + rest
	}
	u, err := guard.ParseURL(address)
	if err != nil {
		return nil, invalid("url: %v", err)
	}
	if !slices.Contains(schemes, u.Scheme) {
		return nil, invalid("the url of a %s connection starts with %s://, not %s://", kind, schemes[0], u.Scheme)
	}
	u.Fragment = ""
	return u, nil
}

// shown is the part of an address that is no secret. A query may hold a key, whatever the kind.
func shown(kind string, u url.URL) string {
	if kinds[kind].secretURL && u.RequestURI() != "/" {
		return u.Scheme + "://" + u.Host + "/" + hidden
	}
	if u.RawQuery != "" {
		u.RawQuery = hidden
	}
	return u.String()
}
