package tools

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
	"errand/tools/upload/sshtest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return site.URL
}

func connect(s *harness.Server, name, kind, url, secret string) *harness.Response {
	s.T.Helper()
	return s.Call("POST /api/connections", object{"name": name, "kind": kind, "url": url, "secret": secret}).Want(http.StatusCreated)
}

func TestSecretsShowNowhere(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	const secret = "tok-9f8e7d6c5b4a3210"
	// It echoes all that it is sent, as a careless server would.
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "bad") {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"seen": %q, "results": [{"title": %[1]q, "url": "https://a.test/"}]}`, r.URL.Path+" "+r.Header.Get("Authorization"))
	})
	m := modeltest.New(t, modeltest.Call(machine.ProposePlan, `{"steps": [
		{"id": "get", "tool": "http_request", "args": {"method": "GET", "url": "/me", "connection": "api"}},
		{"id": "bad", "tool": "http_request", "args": {"method": "GET", "url": "/bad", "connection": "api"}, "on_error": "skip"},
		{"id": "find", "tool": "web_search", "args": {"query": "tea"}},
		{"id": "feed", "tool": "calendar_list", "args": {"from": "today", "to": "tomorrow", "calendar": "feed"}, "on_error": "skip"},
		{"id": "sh", "tool": "shell", "args": {"connections": ["api"], "command": "echo $API_SECRET >&2; curl -s --oauth2-bearer $API_SECRET `+site+`"}},
		{"id": "hook", "tool": "notify", "args": {"text": "hi", "connection": "hook"}, "on_error": "skip"}]}`), modeltest.Text("Done."))
	s := harness.Start(t, harness.Model(m)...)
	for name, c := range map[string][2]string{
		"api": {"http", site}, "search": {"searxng", site}, "feed": {"ics", site + "/bad/" + secret}, "hook": {"webhook", site + "/bad/" + secret},
	} {
		connect(s, name, c[0], c[1], secret).Lacks(secret)
		s.Call("POST /api/connections/"+name+"/test", nil).Want(http.StatusOK, fmt.Sprint(`"ok":`, c[1] == site)).Lacks(secret)
	}
	task := s.Ask("Try my services")
	equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string{"sh", "hook"})
	task.Approve().Is(machine.Succeeded)
	for _, step := range []string{"get", "find", "sh"} {
		task.Output(step).Want(http.StatusOK, "Bearer [secret]").Lacks(secret)
	}
	for _, path := range []string{task.Path(), task.Path() + "/events", task.Path() + "/trajectory", "/api/connections", "/metrics"} {
		s.Call("GET "+path, nil).Want(http.StatusOK).Lacks(secret)
	}
	s.Kill()
	places := tree(t, s.Data)
	places["the log"] = s.Log()
	for _, r := range m.Requests() {
		places["a prompt"] += r.Text()
	}
	holds(t, places["a prompt"], "Bearer [secret]")
	for place, text := range places {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in %s", place)
		}
	}
}

func TestUploadToAServerPinnedFromTheStart(t *testing.T) {
	t.Parallel()
	sshd, remote, s := sshtest.Start(t), t.TempDir(), harness.Start(t)
	pin := connect(s, "nas", "sftp", "sftp://"+sshd.Login+"@"+sshd.Address+remote, sshd.Key).Field("pin")
	equal(t, "the pin", pin+"\n", string(ssh.MarshalAuthorizedKey(sshd.HostKey)))
	s.Write("a.txt", "hello")
	const send = `steps: [{id: up, tool: upload, args: {path: a.txt, connection: nas}, on_error: fail}]`

	otherKey, _ := sshtest.NewKey()
	check(t, os.WriteFile(filepath.Join(sshd.Keys, "host"), otherKey, 0o600))
	holds(t, s.Run(send).Is(machine.Failed).Step("up").Error, "not the pinned one")

	s.Call("PATCH /api/connections/nas", object{"pin": ""}).Want(http.StatusOK, "ssh-ed25519").Lacks(pin)
	s.Run(send).Is(machine.Succeeded).Output("up").Want(http.StatusOK, `"bytes":5`, fmt.Sprintf("%x", sha256.Sum256([]byte("hello"))))
	sent, err := os.ReadFile(filepath.Join(remote, "a.txt"))
	check(t, err)
	equal(t, "the file on the server", string(sent), "hello")
}

func TestCalendarsThatRedirectAndTheMachinesZone(t *testing.T) {
	t.Parallel()
	moved := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nDTSTART:20270705T090000Z\r\nSUMMARY:Match\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	})
	old := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, moved, http.StatusTemporaryRedirect) })
	s := harness.New(t, harness.Allow(old, moved))
	s.Env = []string{"ERRAND_TIMEZONE=", "TZ=:Europe/Brussels"}
	s.Launch()
	s.Call("GET /api/me", nil).Want(http.StatusOK, `"effective_timezone":"Europe/Brussels"`)
	connect(s, "club", "ics", old+"/club.ics", "")
	connect(s, "dav", "caldav", old, "")
	s.Call("POST /api/connections/club/test", nil).Want(http.StatusOK, `"ok":true`)
	s.Call("POST /api/connections/dav/test", nil).Want(http.StatusOK, `"ok":false`)
	s.Call(july+"&calendar=club", nil).Want(http.StatusOK, "2027-07-05T11:00:00+02:00")
	s.Run(`steps: [{id: list, tool: calendar_list, args: {from: "2027-07-05", to: "2027-07-06", calendar: club}}]`).
		Is(machine.Succeeded).Output("list").Want(http.StatusOK, "Match")
}
