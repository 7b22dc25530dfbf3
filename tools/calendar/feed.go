package calendar

import (
	"context"
	"net/http"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
	"errand/tools/connection"
	"errand/tools/guard"
)

// feed is a calendar published at an ICS address.
type feed struct {
	guard  *guard.Guard
	access *connection.Access
	call   *tools.Call
}

func (f feed) between(ctx context.Context, _, _ time.Time) (file ical.File, err error) {
	defer func() { err = remote(f.access, err) }()
	// Outside a task, the user asked for this address in person.
	ctx = guard.OnRedirect(f.access.Admit(ctx), func(string) error { return nil })
	if f.call.Host != nil {
		ctx = guard.Visiting(ctx, f.call, "web_fetch")
	}
	req, err := f.access.Request(ctx, http.MethodGet, f.access.Endpoint, nil)
	if err != nil {
		return file, err
	}
	req.Header.Set("Accept", "text/calendar, */*;q=0.5")
	_, body, err := f.guard.Fetch(req, f.call.MaxValue)
	if err != nil {
		return file, err
	}
	return ical.Split(string(body))
}
