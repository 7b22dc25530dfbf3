// Package caldav is the part of CalDAV (RFC 4791) that finds calendars and moves events as text.
// go-webdav would decode each event and encode it again, which loses its order and folding.
package caldav

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"errand/tools/connection"
	"errand/tools/guard"
)

const maxRedirects = 5

// Client talks to the host of one connection, and to no other.
type Client struct {
	Guard  *guard.Guard
	Access *connection.Access
	// MaxReply is the size limit of one reply.
	MaxReply int64
}

// refusal is a reply that will not change on another try.
type refusal struct {
	error
	status int
}

func statusOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

// do follows redirects itself, as net/http would turn these methods into GET. It returns the address that answered.
func (c *Client) do(ctx context.Context, method, path, body string, header http.Header) ([]byte, *url.URL, error) {
	at, err := c.Access.Endpoint.Parse(path)
	for redirects := 0; err == nil; redirects++ {
		if !c.Access.Covers(at) || redirects > maxRedirects {
			err := fmt.Errorf("%s leads on to %s://%s%s: if you trust that address, make it the connection's url", c.Access.Host, at.Scheme, at.Host, at.Path)
			return nil, nil, refusal{err, http.StatusFound}
		}
		req, err := http.NewRequestWithContext(ctx, method, at.String(), strings.NewReader(body))
		if err != nil {
			return nil, nil, err
		}
		req.Header = header.Clone()
		c.Access.Authorize(req)
		reply, next, err := c.send(req)
		if next == nil {
			return reply, at, err
		}
		at = next
	}
	return nil, nil, err
}

func (c *Client) send(req *http.Request) (reply []byte, redirect *url.URL, err error) {
	resp, err := c.Guard.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	switch code, err := resp.StatusCode, guard.Status(resp, false); {
	case code/100 == 3:
		redirect, err = resp.Location()
		return nil, redirect, err
	case code == http.StatusUnauthorized:
		return nil, nil, fmt.Errorf("%w; check the connection's username and password (many services need an app password)", err)
	case code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests, code == http.StatusNotImplemented:
		return nil, nil, refusal{errors.New(err.Error()), code}
	case err != nil:
		return nil, nil, err
	}
	reply, err = guard.Body(resp, c.MaxReply)
	return reply, nil, err
}

// resource is one response of a multi-status, with every property that this package asks for.
type resource struct {
	Href       string     `xml:"href"`
	Name       []string   `xml:"propstat>prop>displayname"`
	Calendar   []struct{} `xml:"propstat>prop>resourcetype>calendar"`
	Principal  string     `xml:"propstat>prop>current-user-principal>href"`
	Homes      []string   `xml:"propstat>prop>calendar-home-set>href"`
	Components []struct {
		Name string `xml:"name,attr"`
	} `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Privileges []struct {
		Granted []struct{ XMLName xml.Name } `xml:",any"`
	} `xml:"propstat>prop>current-user-privilege-set>privilege"`
	ETag string `xml:"propstat>prop>getetag"`
	Data string `xml:"propstat>prop>calendar-data"`
}

const namespaces = ` xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"`

// ask sends a PROPFIND or a REPORT.
func (c *Client) ask(ctx context.Context, method, path, depth, body string) ([]resource, error) {
	header := http.Header{"Depth": {depth}, "Content-Type": {"application/xml; charset=utf-8"}}
	reply, at, err := c.do(ctx, method, path, xml.Header+body, header)
	if err != nil {
		return nil, err
	}
	var status struct {
		XMLName   xml.Name   `xml:"DAV: multistatus"`
		Resources []resource `xml:"response"`
	}
	if err := xml.Unmarshal(reply, &status); err != nil {
		return nil, refusal{error: fmt.Errorf("%s does not answer in CalDAV at %s: %w", c.Access.Host, at.Path, err), status: http.StatusOK}
	}
	for i := range status.Resources {
		r := &status.Resources[i]
		r.Href, r.Principal = pathOf(at, r.Href), pathOf(at, r.Principal)
		for j := range r.Homes {
			r.Homes[j] = pathOf(at, r.Homes[j])
		}
	}
	return status.Resources, nil
}

// pathOf keeps a link on the connection's host, the only one that may see the password.
// iCloud, for one, names the host of the account's own partition.
func pathOf(base *url.URL, href string) string {
	u, err := base.Parse(strings.TrimSpace(href))
	if err != nil || href == "" {
		return ""
	}
	return cmp.Or(u.EscapedPath(), "/")
}
