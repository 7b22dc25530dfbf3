package calendar

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"errand/internal/testenv"
	"errand/store"
	"errand/tools/connection"
	"errand/tools/guard"
	"errand/tools/undo/undotest"
)

type args = undotest.Args

// rig calls the tools on one calendar, for a user in Brussels.
type rig struct {
	*undotest.Rig
	service  *Service
	vault    *connection.Vault
	calendar string
}

func newRig(t *testing.T) *rig {
	g, err := guard.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return newRigOn(t, g)
}

func newRigOn(t *testing.T, g *guard.Guard) *rig {
	r := &rig{Rig: undotest.New(t)}
	r.Check(r.DB.AddUser(t.Context(), store.User{Name: "admin", Role: store.Admin}))
	key, err := connection.LoadKey(r.Data)
	r.Check(err)
	r.vault = connection.NewVault(r.DB, key)
	r.service = New(r.DB, r.vault, g, r.Log)
	r.service.now = func() time.Time { return time.Date(2027, 1, 1, 11, 5, 0, 0, time.UTC) }
	r.Check(r.Tools.Add(t.Context(), r.service.Tools()...))
	r.Call.Zone = zone(t, "Europe/Brussels")
	return r
}

func zone(t testing.TB, name string) *time.Location {
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func (r *rig) connect(name, kind, url string) {
	r.Helper()
	_, err := r.vault.Add(r.Context(), "admin", name, kind, connection.Fields{URL: &url})
	r.Check(err)
	r.calendar = name
}

func (r *rig) on(a args) args {
	if r.calendar != "" {
		a["calendar"] = r.calendar
	}
	return a
}

func (r *rig) do(verb string, a args) args {
	r.Helper()
	return r.Do("calendar_"+verb, r.on(a))
}

// twice also makes a second attempt, as after a lost reply.
func (r *rig) twice(verb string, a args) args {
	r.Helper()
	r.do(verb, a)
	out, err := r.Retry("calendar_"+verb, a)
	r.Check(err)
	return out
}

func (r *rig) refuses(verb string, a args, words string) {
	r.Helper()
	r.Refuses("calendar_"+verb, r.on(a), words)
}

func ics(lines ...string) string {
	return "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\n" + strings.Join(lines, "\r\n") + "\r\nEND:VCALENDAR\r\n"
}

// vevent takes its lines separated by bars.
func vevent(lines string) string {
	return "BEGIN:VEVENT\r\nDTSTAMP:20260101T000000Z\r\n" + strings.ReplaceAll(lines, "|", "\r\n") + "\r\nEND:VEVENT"
}

func (r *rig) load(lines ...string) args {
	r.Helper()
	r.Put("in.ics", ics(lines...))
	return r.do("import", args{"path": "in.ics"})
}

// export returns the calendar's lines, unfolded.
func (r *rig) export() string {
	r.Helper()
	text, _, err := r.service.Export(r.Context(), r.Call, On{r.calendar})
	r.Check(err)
	return strings.ReplaceAll(text, "\r\n ", "")
}

func rows(list any, fields ...string) []string {
	lines := []string{}
	for _, item := range list.([]any) {
		var values []string
		for _, field := range fields {
			values = append(values, strings.Replace(strings.TrimPrefix(fmt.Sprint(item.(args)[field]), "2027-"), ":00+", "+", 1))
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return lines
}

// shows checks all of 2027.
func (r *rig) shows(want ...string) {
	r.Helper()
	out := r.do("list", args{"from": "2027-01-01", "to": "2028-01-01"})
	r.Equal(rows(out["events"], "start", "end", "summary"), append([]string{}, want...))
}

// radicale starts a real CalDAV server and returns its address, with ann's password in it.
func radicale(t *testing.T) string {
	// It cannot choose a port itself, and one that was free may be taken before it starts.
	for range 3 {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		free.Close()
		cmd := exec.Command(testenv.Program(t, "radicale"), "--config=", "--server-hosts="+free.Addr().String(), "--logging-level=info",
			"--auth-type=none", "--no-storage-filesystem-fsync", "--storage-filesystem-folder="+t.TempDir())
		log, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if strings.Contains(lines.Text(), "Radicale server ready") {
				go func() { _, _ = io.Copy(io.Discard, log) }()
				return "http://ann:a-long-password@" + free.Addr().String()
			}
		}
	}
	t.Fatal("radicale did not start")
	return ""
}

func request(t *testing.T, method, url, body string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	if resp.Body.Close(); resp.StatusCode >= 300 {
		t.Fatalf("%s: %s", method, resp.Status)
	}
}

var calendars int

// onRadicale returns a rig on a new calendar of the server.
func onRadicale(t *testing.T, server string) *rig {
	calendars++
	url := fmt.Sprintf("%s/ann/c%d/", server, calendars)
	request(t, "MKCALENDAR", url, "")
	r := newRig(t)
	r.connect("work", connection.CalDAV, url)
	return r
}

// both runs each story on the built-in calendar and on CalDAV.
func both(t *testing.T, stories map[string]func(*rig)) {
	for name, story := range stories {
		t.Run("built-in/"+name, func(t *testing.T) { story(newRig(t)) })
	}
	t.Run("caldav", func(t *testing.T) {
		server := radicale(t)
		for name, story := range stories {
			t.Run(name, func(t *testing.T) { story(onRadicale(t, server)) })
		}
	})
}
