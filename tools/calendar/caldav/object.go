package caldav

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"time"

	"errand/store"
)

// Object is an event on the server.
type Object struct{ Path, ETag, Text string }

// All returns every event of a calendar.
func (c *Client) All(ctx context.Context, calendar Calendar) ([]Object, error) {
	return c.query(ctx, calendar, "")
}

// Between returns the events that the server thinks occur in a period.
func (c *Client) Between(ctx context.Context, calendar Calendar, from, to time.Time) ([]Object, error) {
	const layout = "20060102T150405Z"
	return c.query(ctx, calendar, fmt.Sprintf(`<C:time-range start="%s" end="%s"/>`, from.UTC().Format(layout), to.UTC().Format(layout)))
}

// Search returns the event with a UID, if there is one, and maybe others.
func (c *Client) Search(ctx context.Context, calendar Calendar, uid string) ([]Object, error) {
	var text strings.Builder
	_ = xml.EscapeText(&text, []byte(uid)) // a Builder takes all
	objects, err := c.query(ctx, calendar, `<C:prop-filter name="UID"><C:text-match collation="i;octet">`+text.String()+`</C:text-match></C:prop-filter>`)
	if statusOf(err) != 0 { // not every server can search by UID
		return c.All(ctx, calendar)
	}
	return objects, err
}

func (c *Client) query(ctx context.Context, calendar Calendar, filter string) (objects []Object, err error) {
	resources, err := c.ask(ctx, "REPORT", calendar.Path, "1", `<C:calendar-query`+namespaces+`><D:prop><D:getetag/><C:calendar-data/></D:prop>`+
		`<C:filter><C:comp-filter name="VCALENDAR"><C:comp-filter name="VEVENT">`+filter+`</C:comp-filter></C:comp-filter></C:filter></C:calendar-query>`)
	for _, r := range resources {
		if text := strings.TrimSpace(r.Data); text != "" {
			objects = append(objects, Object{Path: r.Href, ETag: strings.TrimSpace(r.ETag), Text: text})
		}
	}
	return objects, err
}

// PathFor is where a new event goes. It depends on the UID alone, so a retry cannot make a second one.
func (calendar Calendar) PathFor(uid string) string {
	return fmt.Sprintf("%s%.16x.ics", calendar.Path, sha256.Sum256([]byte(uid)))
}

// Replace writes text in place of an object, or deletes it if text is empty. An object with no Text is new.
// If the server's copy is no longer the one that was read, nothing changes and the error is store.ErrConflict.
func (c *Client) Replace(ctx context.Context, old Object, text string) error {
	method, header := http.MethodPut, http.Header{"Content-Type": {"text/calendar; charset=utf-8"}}
	if text == "" {
		method, header = http.MethodDelete, http.Header{}
	}
	switch {
	case old.Text == "":
		header.Set("If-None-Match", "*")
	case old.ETag == "":
		return fmt.Errorf("%s gives no ETag for the event, so a change could overwrite someone else's", c.Access.Host)
	default:
		header.Set("If-Match", old.ETag)
	}
	_, _, err := c.do(ctx, method, old.Path, text, header)
	if statusOf(err) == http.StatusPreconditionFailed {
		return store.ErrConflict
	}
	return err
}
