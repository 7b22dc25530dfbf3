package calendar

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"errand/store"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard/guardtest"
)

func (r *rig) test() string {
	r.Helper()
	result, err := r.vault.Test(r.Context(), "admin", r.calendar)
	r.Check(err)
	return result.Error
}

func (r *rig) holds(text, words string) {
	r.Helper()
	if !strings.Contains(text, words) {
		r.Fatalf("%q lacks %q", text, words)
	}
}

func TestDiscovery(t *testing.T) {
	server := radicale(t)
	request(t, "MKCALENDAR", server+"/ann/team/", "")
	request(t, http.MethodPut, server+"/ann/team/x.ics", ics(standup))
	for _, path := range []string{"", "/", "/.well-known/caldav", "/ann", "/ann/", "/ann/team", "/ann/team/"} {
		r := newRig(t)
		r.connect("work", connection.CalDAV, server+path)
		r.Equal(path+r.test(), path)
		r.shows(march15, march22, march29, april5)
		r.Equal(r.Host.Concealed("a-long-password"), true)
	}
	r := newRig(t)
	r.connect("typo", connection.CalDAV, server+"/ann/taem/")
	r.holds(r.test(), "no calendar found")

	request(t, "MKCALENDAR", server+"/ann/sport/", "")
	r.connect("all", connection.CalDAV, server)
	r.refuses("create", args{"summary": "Run", "start": "2027-02-01"}, "connect one by its own address")
	r.connect("Sport", connection.CalDAV, server)
	r.do("create", args{"summary": "Run", "start": "2027-02-01"})
	r.shows("02-01 02-02 Run", march15, march22, march29, april5)
	r.NewTask()
	r.do("delete", args{"uid": "standup", "series": true})
	r.Undo()
	r.connect("team", connection.CalDAV, server+"/ann/team/")
	r.shows(march15, march22, march29, april5)
}

func TestAnUnsteadyServer(t *testing.T) {
	server := radicale(t)
	request(t, "MKCALENDAR", server+"/ann/work/", "")
	request(t, http.MethodPut, server+"/ann/work/x.ics", ics(standup))
	target, _ := url.Parse(server)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var fault atomic.Value
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		write := req.Method == http.MethodPut || req.Method == http.MethodDelete
		switch {
		case bytes.Contains(body, []byte("prop-filter")):
			http.Error(w, "no search by UID", http.StatusPreconditionFailed)
		case write && fault.CompareAndSwap("lose", ""):
			proxy.ServeHTTP(httptest.NewRecorder(), req)
			http.Error(w, "the reply was lost", http.StatusBadGateway)
		case write && fault.CompareAndSwap("race", ""):
			request(t, http.MethodPut, server+"/ann/work/x.ics", ics(vevent("UID:standup|SUMMARY:Theirs|DTSTART;VALUE=DATE:20270501")))
			fallthrough
		default:
			proxy.ServeHTTP(w, req)
		}
	}))
	defer front.Close()
	r := newRig(t)
	r.connect("work", connection.CalDAV, strings.Replace(front.URL, "//", "//ann:a-long-password@", 1))
	lost := func(verb string, a args) {
		fault.Store("lose")
		_, err := r.Try("calendar_"+verb, r.on(a))
		_, passing := errors.AsType[*tools.TransientError](err)
		r.Equal(passing, true)
		_, err = r.Retry("calendar_"+verb, a)
		r.Check(err)
	}
	lost("create", args{"summary": "Run", "start": "2027-02-01"})
	lost("delete", args{"uid": "standup", "occurrence": "2027-03-22"})
	r.shows("02-01 02-02 Run", march15, march29, april5)
	lost("delete", args{"uid": "standup", "series": true})
	r.Undo()
	r.shows(march15, march22, march29, april5)

	r.NewTask()
	fault.Store("race")
	_, err := r.Try("calendar_update", r.on(args{"uid": "standup", "series": true, "summary": "Ours"}))
	r.Equal(errors.Is(err, store.ErrConflict), true)
	r.shows("05-01 05-02 Theirs")
	if steps, err := r.Log.Steps(t.Context(), r.Call.Env, r.Call.Task); err == nil && !steps[0].Confirm {
		t.Fatalf("undo would revert the other's change unasked: %s", steps[0].Title)
	}
}

func TestThePasswordStaysOnItsHost(t *testing.T) {
	network := guardtest.New(t)
	network.Public("dav.test", func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); req.URL.Path == "/echo" {
			http.Error(w, "wrong: "+password, http.StatusUnauthorized)
			return
		}
		http.Redirect(w, req, "http://other.test/dav/", http.StatusMovedPermanently)
	})
	network.Public("other.test", func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	r := newRigOn(t, network.Guard)
	r.connect("moved", connection.CalDAV, "http://ann:a-long-password@dav.test/")
	r.refuses("list", args{"from": "today", "to": "today"}, "leads on to http://other.test/dav/")
	r.connect("echo", connection.CalDAV, "http://ann:a-long-password@dav.test/echo")
	r.refuses("list", args{"from": "today", "to": "today"}, "wrong: …; check the connection's username and password")
}

func TestAddresses(t *testing.T) {
	network := guardtest.New(t)
	network.Public("feed.test", func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/page" {
			_, _ = io.WriteString(w, "<!doctype html>")
			return
		}
		http.Redirect(w, req, "http://files.test/", http.StatusFound)
	})
	network.Public("files.test", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, ics(standup, vevent("UID:b|SUMMARY:Odd|DTSTART:soon")))
	})
	r := newRigOn(t, network.Guard)
	r.connect("page", connection.ICS, "http://feed.test/page")
	r.holds(r.test(), "give an iCalendar (.ics) file")
	r.connect("feed", connection.ICS, "http://feed.test/private.ics")
	r.Equal(r.test(), "")
	out := r.do("list", args{"from": "2027-03-15", "to": "2027-03-16"})
	r.Equal(rows(out["events"], "start", "end", "summary"), []string{march15})
	r.holds(out["unreadable"].([]any)[0].(string), `event "Odd"`)
	r.Equal(out["calendars_not_checked"], []any{"page", Default})
	r.Host.Deny = func(n tools.Need) bool { return n.Resource == "files.test" }
	r.refuses("list", args{"from": "today", "to": "today"}, "denied")
}
