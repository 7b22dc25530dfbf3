package server

import (
	"net/url"
	"strings"
	"testing"

	"errand/store"
	"errand/tools/calendar"
	"errand/tools/connection"
	"errand/tools/guard/guardtest"
	"errand/tools/undo"
)

func TestCalendarRoutes(t *testing.T) {
	h, data := newHarness(t), t.TempDir()
	key, errKey := connection.LoadKey(data)
	log, errLog := undo.New(h.db, data)
	if errKey != nil || errLog != nil {
		t.Fatal(errKey, errLog)
	}
	vault := connection.NewVault(h.db, key)
	calendarRoutes(h.api, calendar.New(h.db, vault, guardtest.New(t).Guard, log))
	const week, uid = "GET /api/calendar/events?from=2027-02-01&to=2027-02-08", "a/b c+d%41@e"
	event := "/api/calendar/events/" + url.PathEscape(uid)

	h.call("ann", "PATCH /api/me", `{"timezone": "Asia/Tokyo"}`).want(200)
	h.call("ann", week, "").want(200, `{"items":[],"next":""}`)
	made := h.call("ann", "POST /api/calendar/events", `{"summary": "Dentist", "start": "2027-02-01T14:00"}`).want(201, "2027-02-01T15:00:00+09:00")
	h.call("ann", "POST /api/calendar/events", `{"summary": "Dentist", "start": "soon"}`).want(422, "cannot read start")
	// Larger than other requests may be.
	file := "BEGIN:VCALENDAR\nX-PAD:" + strings.Repeat("x", DefaultMaxRequest) + "\nBEGIN:VEVENT\nUID:" + uid +
		"\nSUMMARY:Walk\nDTSTART:20270201T080000\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n"
	h.call("ann", "POST /api/calendar/import", file, "Content-Type", "text/calendar").want(200, `"imported":1`)
	h.call("ann", "POST /api/calendar/import", "a,b").want(422, "BEGIN:VCALENDAR")
	h.call("ann", "PATCH "+event, `{"summary": "Run"}`).want(422, "is a series")
	h.call("ann", "PATCH "+event+"?occurrence=2027-02-02", `{"summary": "Run"}`).want(200)
	h.call("ann", week, "").want(200, "Dentist", "Walk", "Run")
	if got := h.call("ann", "GET /api/calendar/export", "").want(200, "SUMMARY:Run", "TZID:Asia/Tokyo").Header().Get("Content-Type"); !strings.HasPrefix(got, "text/calendar") {
		t.Errorf("the export is %s", got)
	}

	h.call("bob", week, "").want(200).lacks("Dentist")
	h.call("bob", "DELETE "+event+"?series=true", "").want(404)
	h.call("vic", "POST /api/calendar/events", `{"summary": "x", "start": "2027-02-01"}`).want(403)
	h.call("admin", "POST /api/rules", `{"subject": "user:ann", "action": "calendar_delete", "resource": "default", "effect": "ask"}`).want(201)
	h.addToken("agent", store.Token{User: "ann", Name: "agent"})
	h.call("agent", "DELETE "+event+"?series=true", "").want(403)
	h.call("ann", "DELETE "+event+"?series=true", "").want(204)
	h.call("ann", "DELETE /api/calendar/events/"+made.field("uid"), "").want(204)
	h.call("ann", week, "").want(200, `"items":[]`)

	if _, err := vault.Add(t.Context(), "ann", "feed", connection.ICS, connection.Fields{URL: new("https://gone.test/a-secret-address.ics")}); err != nil {
		t.Fatal(err)
	}
	h.call("ann", week+"&calendar=feed", "").want(502, "gone.test").lacks("a-secret-address")
	h.call("bob", week+"&calendar=feed", "").want(404)
}
