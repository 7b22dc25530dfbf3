package server

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"path"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions/accounts"
	"errand/tools"
	"errand/tools/calendar"
)

// These give the calendar's types names of their own in the OpenAPI document.
type (
	CalendarEvent    calendar.Event
	NewCalendarEvent calendar.NewEvent
	CalendarChanges  calendar.Changes
	CalendarSaved    calendar.Saved
	CalendarImported calendar.Imported
)

// CalendarEvents is all the events of a period, on one page.
type CalendarEvents struct {
	List[CalendarEvent]
	Unreadable []string `json:"unreadable,omitempty" doc:"Events that are left out, and why"`
}

// InCalendar is the input that names one of the caller's calendars.
type InCalendar struct {
	Calendar string `query:"calendar" doc:"A connection's name, or default for the built-in calendar"`
}

// InEvent is the input that names an event, or one occurrence of it.
type InEvent struct {
	InCalendar
	UID        string `path:"uid"`
	Occurrence string `query:"occurrence" doc:"In a series, the start of the one that is meant"`
	Series     bool   `query:"series" doc:"All of a series"`
}

func (in InCalendar) on() calendar.On { return calendar.On{Calendar: in.Calendar} }

// Resolve reads the uid again, as Echo leaves a parameter escaped or not depending on what it holds.
func (in *InEvent) Resolve(ctx huma.Context) []error {
	in.UID, _ = url.PathUnescape(path.Base(new(ctx.URL()).EscapedPath())) // what was just escaped unescapes
	return nil
}

func (in InEvent) which() calendar.Which {
	return calendar.Which{UID: in.UID, Occurrence: in.Occurrence, Series: calendar.Flag(in.Series), On: in.on()}
}

// inCalendar acts for the caller under the rules of the matching tool.
func inCalendar[T any](ctx context.Context, action string, on calendar.On, act func(*tools.Call) (T, error)) (out T, err error) {
	c := caller(ctx)
	if err := c.may(accounts.Own, action, on.Name()); err != nil {
		return out, err
	}
	out, err = act(&tools.Call{Env: &tools.Env{User: c.Name, Zone: c.Zone, MaxValue: calendar.MaxFile}, Key: rand.Text()})
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, calendar.ErrInvalid) && !tooLarge:
		err = huma.Error422UnprocessableEntity(err.Error())
	case errors.Is(err, calendar.ErrRemote):
		err = huma.Error502BadGateway(err.Error())
	}
	return out, err
}

func calendarRoutes(api huma.API, calendars *calendar.Service) {
	handle(api, "GET /api/calendar/events", "List calendar events", func(ctx context.Context, in *struct {
		InCalendar
		From string `query:"from" required:"true" doc:"A date or a time. With no zone it is the caller's"`
		To   string `query:"to" required:"true" doc:"Not included"`
	}) (*reply[CalendarEvents], error) {
		return respond(inCalendar(ctx, "calendar_list", in.on(), func(call *tools.Call) (CalendarEvents, error) {
			found, err := calendars.List(ctx, call, calendar.Period{From: in.From, To: in.To, On: in.on()})
			items := make([]CalendarEvent, len(found.Events))
			for i, e := range found.Events {
				items[i] = CalendarEvent(e)
			}
			return CalendarEvents{List[CalendarEvent]{Items: items}, found.Unreadable}, err
		}))
	})

	handle(api, "POST /api/calendar/events", "Add a calendar event", func(ctx context.Context, in *struct {
		InCalendar
		Body NewCalendarEvent
	}) (*reply[CalendarSaved], error) {
		if in.Body.Calendar == "" {
			in.Body.On = in.on()
		}
		return respond(inCalendar(ctx, "calendar_create", in.Body.On, func(call *tools.Call) (CalendarSaved, error) {
			saved, err := calendars.Create(ctx, call, calendar.NewEvent(in.Body))
			return CalendarSaved(saved), err
		}))
	}, created)

	handle(api, "PATCH /api/calendar/events/{uid}", "Change a calendar event", func(ctx context.Context, in *struct {
		InEvent
		Body CalendarChanges
	}) (*reply[CalendarSaved], error) {
		return respond(inCalendar(ctx, "calendar_update", in.on(), func(call *tools.Call) (CalendarSaved, error) {
			saved, err := calendars.Update(ctx, call, in.which(), calendar.Changes(in.Body))
			return CalendarSaved(saved), err
		}))
	})

	handle(api, "DELETE /api/calendar/events/{uid}", "Delete a calendar event", func(ctx context.Context, in *InEvent) (*none, error) {
		return inCalendar(ctx, "calendar_delete", in.on(), func(call *tools.Call) (*none, error) {
			return nil, calendars.Delete(ctx, call, in.which())
		})
	})

	handle(api, "POST /api/calendar/import", "Import calendar events", func(ctx context.Context, in *InCalendar) (*reply[CalendarImported], error) {
		return respond(inCalendar(ctx, "calendar_import", in.on(), func(call *tools.Call) (CalendarImported, error) {
			counts, err := calendars.Import(ctx, call, in.on(), caller(ctx).largeBody(calendar.MaxFile))
			return CalendarImported(counts), err
		}))
	}, func(op *huma.Operation) {
		op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"text/calendar": {}}}
	})

	type download struct {
		Type        string `header:"Content-Type"`
		Disposition string `header:"Content-Disposition"`
		Body        []byte
	}
	handle(api, "GET /api/calendar/export", "Export a calendar", func(ctx context.Context, in *InCalendar) (*download, error) {
		return inCalendar(ctx, "calendar_list", in.on(), func(call *tools.Call) (*download, error) {
			text, _, err := calendars.Export(ctx, call, in.on())
			return &download{"text/calendar; charset=utf-8", `attachment; filename="calendar.ics"`, []byte(text)}, err
		})
	}, repliesWithText("text/calendar", "The calendar, in iCalendar format"))
}
