package calendar

import (
	"context"
	"fmt"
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
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.access.Endpoint.String(), nil)
	if err != nil {
		return file, err
	}
	req.Header.Set("Accept", "text/calendar, */*;q=0.5")
	f.access.Authorize(req)
	resp, err := f.guard.Do(req)
	if err != nil {
		return file, err
	}
	defer resp.Body.Close()
	if err := guard.Status(resp, false); err != nil {
		return file, err
	}
	body, err := guard.Body(resp, f.call.MaxValue)
	if err != nil {
		return file, err
	}
	return ical.Split(string(body))
}

// masked is an error whose text holds no secret. Its cause still tells the gate what to do.
type masked struct {
	text  string
	cause error
}

func (m masked) Error() string   { return m.text }
func (m masked) Unwrap() []error { return []error{m.cause, ErrRemote} }

// remote words a failure of a connected calendar.
func remote(access *connection.Access, err error) error {
	if err == nil {
		return err
	}
	return masked{fmt.Sprintf("calendar %q: %v", access.Name, access.Mask(err)), err}
}
