package connection

import (
	"context"
	"net/url"
	"strings"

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

func describe(row store.Connection) Connection {
	c := Connection{Name: row.Name, Kind: row.Kind, URL: row.URL, Username: row.Username, Header: row.Header, Pin: row.Pin, Admits: row.Admin}
	if u, err := url.Parse(row.URL); err == nil {
		c.Host, c.Address = guard.Host(u), guard.Address(u)
	}
	return c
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

// Admit returns a context in which the guard treats the connection's host as Use would.
func (c Connection) Admit(ctx context.Context) context.Context {
	if c.Admits {
		return guard.Admit(ctx, c.Address)
	}
	return ctx
}

// Covers reports whether the secret may be sent to a URL: on the connection's host, and no less encrypted.
func (c Connection) Covers(u *url.URL) bool {
	return guard.Host(u) == c.Host && (u.Scheme == "https" || !strings.HasPrefix(c.URL, "https:"))
}
