package connection

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"errand/store"
	"errand/tools/guard"
)

// minSecretPart is the length below which a part of a URL is an ordinary word. Masking it would spoil other text.
const minSecretPart = 12

// Access is an opened connection. Keep it out of outputs, errors and logs.
type Access struct {
	Connection
	// Endpoint is the whole URL, which may itself be the secret.
	Endpoint *url.URL `json:"-"`
	Secret   string   `json:"-"`

	row store.Connection
}

// String keeps a careless %v from printing the secret.
func (a Access) String() string { return "connection " + a.Name }

// label binds a secret to its owner and address: copied to another row, it does not open.
func label(row store.Connection) string {
	return strings.Join([]string{"connection", row.Owner, row.Name, row.URL}, "\n")
}

func (v *Vault) seal(row *store.Connection, endpoint *url.URL, secret string) {
	row.Sealed = v.key.Seal(label(*row), endpoint.String()+"\n"+secret)
}

func (v *Vault) unseal(row store.Connection) (*Access, error) {
	plain, err := v.key.Open(label(row), row.Sealed)
	if err != nil {
		return nil, fmt.Errorf("connection %q: %w", row.Name, err)
	}
	address, secret, _ := strings.Cut(plain, "\n")
	endpoint, err := guard.ParseURL(address)
	return &Access{Connection: describe(row), Endpoint: endpoint, Secret: secret, row: row}, err
}

// Authorize adds the secret to a request that the connection covers: in the header that it names,
// else as a password if there is a username, else as a bearer token.
func (a *Access) Authorize(req *http.Request) {
	switch {
	case !a.Covers(req.URL) || a.Secret == "" && a.Username == "":
	case a.Header != "":
		req.Header.Set(a.Header, a.Secret)
	case a.Username != "":
		req.SetBasicAuth(a.Username, a.Secret)
	default:
		req.Header.Set("Authorization", "Bearer "+a.Secret)
	}
}

// Request makes a request with the secret. Its error does not quote the URL.
func (a *Access) Request(ctx context.Context, method string, u *url.URL, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), body)
	if err != nil {
		return nil, guard.WithoutURL(err)
	}
	a.Authorize(req)
	return req, nil
}

// secrets lists the forms in which a server might echo what it was sent, longest first.
func (a *Access) secrets() []string {
	var list []string
	if a.Secret != "" {
		list = append(list, a.Secret, url.QueryEscape(a.Secret))
		if a.Username != "" {
			list = append(list, base64.StdEncoding.EncodeToString([]byte(a.Username+":"+a.Secret)))
		}
	}
	if u := a.Endpoint; u.String() != a.URL {
		parts := []string{u.RequestURI()}
		if kinds[a.Kind].secretURL {
			parts = append(parts, u.Path, path.Base(u.Path))
		}
		for _, values := range u.Query() {
			parts = append(parts, values...)
		}
		list = append(list, u.String())
		list = append(list, slices.DeleteFunc(parts, func(s string) bool { return len(s) < minSecretPart })...)
	}
	slices.SortStableFunc(list, func(x, y string) int { return len(y) - len(x) })
	return slices.Compact(list)
}

// Mask returns a text without the connection's secrets.
func (a *Access) Mask(text string) string {
	for _, secret := range a.secrets() {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return text
}
