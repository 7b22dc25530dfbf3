package caldav

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// Calendar is a collection that holds events.
type Calendar struct {
	Path, Name string
	Writable   bool
}

const findCalendars = `<D:propfind` + namespaces + `><D:prop><D:resourcetype/><D:displayname/><D:current-user-principal/>` +
	`<D:current-user-privilege-set/><C:calendar-home-set/><C:supported-calendar-component-set/></D:prop></D:propfind>`

// maxLookups bounds a search through links that the server chooses.
const maxLookups = 12

// Discover returns the calendar at the connection's address or, for that of a server or an account, all of the user's.
func (c *Client) Discover(ctx context.Context) ([]Calendar, error) {
	own := cmp.Or(c.Access.Endpoint.EscapedPath(), "/")
	var first error
	type lookup struct{ path, depth string }
	queue, seen := []lookup{{own, "0"}, {"/.well-known/caldav", "0"}}, map[lookup]bool{}
	for ; len(queue) > 0 && len(seen) < maxLookups; queue = queue[1:] {
		next := queue[0]
		if seen[next] || next.path == "" {
			continue
		}
		seen[next] = true
		resources, err := c.ask(ctx, "PROPFIND", next.path, next.depth, findCalendars)
		if err != nil && statusOf(err) == 0 {
			return nil, err
		}
		first = cmp.Or(first, err)
		if calendars := calendarsIn(resources); len(calendars) > 0 {
			return calendars, nil
		}
		if next.depth == "0" && len(resources) > 0 {
			r := resources[0]
			if len(r.Calendar) > 0 {
				return nil, fmt.Errorf("%s holds no events, only to-dos or notes: give another calendar's address", r.Href)
			}
			if queue = slices.Insert(queue, 1, lookup{r.Principal, "0"}); len(r.Homes) > 0 {
				queue = slices.Insert(queue, 1, lookup{r.Homes[0], "1"})
			}
		}
		// A mistyped calendar must not silently become all of the account's. A web page's address may lead to them.
		if next.path == own && statusOf(err) == http.StatusNotFound && own != "/" {
			break
		}
	}
	if first != nil {
		return nil, fmt.Errorf("no calendar found: %w; check the connection's url", first)
	}
	return nil, fmt.Errorf("the account at %s has no calendar: make one there first", c.Access.Host)
}

func calendarsIn(resources []resource) (list []Calendar) {
	for _, r := range resources {
		events, writable := len(r.Components) == 0, len(r.Privileges) == 0
		for _, component := range r.Components {
			events = events || component.Name == "VEVENT"
		}
		for _, privilege := range r.Privileges {
			for _, granted := range privilege.Granted {
				writable = writable || slices.Contains([]string{"all", "write", "write-content", "bind"}, granted.XMLName.Local)
			}
		}
		if len(r.Calendar) > 0 && events {
			name := cmp.Or(strings.Join(r.Name, ""), path.Base(r.Href))
			list = append(list, Calendar{Path: strings.TrimSuffix(r.Href, "/") + "/", Name: name, Writable: writable})
		}
	}
	slices.SortFunc(list, func(a, b Calendar) int { return strings.Compare(a.Path, b.Path) })
	return list
}

// ForNew picks the calendar that gets new events: the only one that can, the one named like the connection,
// or one with a name that services give to an account's first.
func (c *Client) ForNew(calendars []Calendar) (Calendar, error) {
	writable := slices.DeleteFunc(slices.Clone(calendars), func(cal Calendar) bool { return !cal.Writable })
	if len(writable) == 0 {
		return Calendar{}, fmt.Errorf("the account may not write to %s", calendars[0].Name)
	}
	var choices []string
	for i, name := range []string{c.Access.Name, "personal", "home", "default"} {
		for _, cal := range writable {
			if len(writable) == 1 || strings.EqualFold(path.Base(cal.Path), name) || i == 0 && strings.EqualFold(cal.Name, name) {
				return cal, nil
			}
			if i == 0 {
				choices = append(choices, fmt.Sprintf("%s (%s://%s%s)", cal.Name, c.Access.Endpoint.Scheme, c.Access.Host, cal.Path))
			}
		}
	}
	return Calendar{}, fmt.Errorf("the account has several calendars; to add events, connect one by its own address: %s", strings.Join(choices, ", "))
}
