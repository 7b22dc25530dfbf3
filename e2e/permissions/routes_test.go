package permissions

import (
	_ "embed"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
)

//go:embed testdata/routes.txt
var routeTable string

var parameter = regexp.MustCompile(`\{[^}]*\}`)

// TestEveryRoute calls each route in testdata/routes.txt as each kind of caller, and fails on one that the file lacks.
func TestEveryRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "A page")
	owner := w.scene(t, "member")
	things, limited := owner.furnish(), owner.AddToken(owner.user, "limited", true)
	owner.rule("token:USER/limited", "*", "*", "deny")
	callers := []struct {
		name string
		*harness.Client
	}{
		{"nobody", w.With("")}, {"viewer", w.scene(t, "viewer").Client}, {"member", w.scene(t, "member").Client},
		{"limited token", limited}, {"admin", w.Client}, {"owner", owner.Client},
	}

	walked := map[string]bool{}
	for line := range strings.Lines(routeTable) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// Six statuses, the method, the path, and perhaps a body.
		fields := append(strings.Fields(line), "")
		method, path, body := fields[6], fields[7], strings.TrimSpace(strings.Join(fields[8:], " "))
		documented, _, _ := strings.Cut(path, "?")
		walked[method+" "+shape(documented)] = true
		for i, c := range callers {
			if fields[i] == "-" {
				continue
			}
			status, reply := call(t, c.Client, method, things.Replace(path), things.Replace(body))
			if strconv.Itoa(status) != fields[i] {
				t.Errorf("%s %s as %s: got %d, want %s: %.300s", method, path, c.name, status, fields[i], reply)
			}
			if c.name != "owner" && canary.MatchString(reply) {
				t.Errorf("%s %s shows the owner's things to the %s: %.1000s", method, path, c.name, reply)
			}
		}
	}

	var document struct{ Paths map[string]map[string]any }
	w.Call("GET /openapi.json", nil).Into(&document)
	if len(document.Paths) == 0 {
		t.Fatal("the document has no paths")
	}
	for path, methods := range document.Paths {
		for method := range methods {
			if route := strings.ToUpper(method) + " " + shape(path); !walked[route] {
				t.Errorf("%s is in the OpenAPI document, but testdata/routes.txt does not say who may call it", route)
			}
		}
	}
}

// shape leaves out the names of a path's parameters.
func shape(path string) string { return parameter.ReplaceAllString(path, "{}") }

// call is Client.Call, but hangs up on the one stream that never ends.
func call(t *testing.T, c *harness.Client, method, path, body string) (int, string) {
	request, err := http.NewRequestWithContext(t.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if request.Header.Set("Content-Type", "application/json"); c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if path == "/mcp" {
		request.Header.Set("Accept", "application/json, text/event-stream")
	}
	response, err := (&http.Client{Timeout: harness.Patience}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if path == "/api/events" {
		return response.StatusCode, ""
	}
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatalf("%s %s: %v", method, path, err)
	}
	return response.StatusCode, string(reply)
}

// furnish gives the user one of everything, each holding a canary, and returns what the table's names stand for.
func (s *scene) furnish() *strings.Replacer {
	made := func(c *harness.Client, path string, body object, field string) string {
		return c.Call("POST /api/"+path, body).Want(http.StatusCreated).Field(field)
	}
	s.write("big.txt", strings.Repeat("canary1 ", 10_000))
	write := steps(`{id: w, tool: file_write, args: {path: a.txt, content: canary2}}`)
	ended := s.supply(steps(`{id: r, tool: file_read, args: {path: big.txt}}`)+write, object{"goal": "canary3", "approve": true}).Is(machine.Succeeded)
	waiting := s.supply(write, object{"goal": "canary4"})

	s.rule("user:USER", "calculator", "*", "ask")
	s.run(steps(`{id: c, tool: calculator, args: {expression: "1"}}`)).Decide("permission", "always").Wait()
	var grants struct{ Items []struct{ ID string } }
	s.Call("GET /api/grants", nil).Into(&grants)

	s.Submit(object{"goal": "For the pool", "claimable": true})
	claimed := s.TaskOf(s.Call("POST /api/workspaces/default/claim", object{"agent": "a"}).Want(http.StatusOK))
	s.connect("api", "http", "SITE", "canary5")
	s.AddToken(s.user, "spare", false)
	made(s.Client, "memory", object{"key": "pin", "value": "canary6"}, "key")
	made(s.world.Client, "users", object{"name": "guest"}, "name")
	return strings.NewReplacer(
		"{owner}", s.user, "{ended}", ended.ID, "{waiting}", waiting.ID, "{decision}", waiting.Decision("plan").ID,
		"{queued}", s.Submit(object{"goal": "canary7", "blocked_by": []string{waiting.ID}}).ID,
		"{conversation}", waiting.Conversation, "{hash}", ended.Follow().Until("step.finished").Cut["output"].Hash,
		"{claimed}", claimed.ID, "{claim}", claimed.Claim, "{grant}", grants.Items[0].ID,
		"{rule}", s.rule("user:USER", "shell", "*", "deny"), "{folder}", s.T.TempDir(), "{site}", s.fill("SITE"),
		"{routine}", made(s.Client, "routines", object{"plan": s.Plan(`steps: [{id: c, tool: calculator, args: {expression: "1"}}]`)}, "id"),
		"{event}", made(s.Client, "calendar/events", object{"summary": "canary8", "start": "2030-01-07T10:00", "end": "2030-01-07T11:00"}, "uid"),
		"{plan}", `{"steps": [{"id": "c", "tool": "calculator", "args": {"expression": "1"}}]}`,
		"{r}", "r", "{a.txt}", "a.txt", "{pin}", "pin", "{api}", "api", "{spare}", "spare", "{guest}", "guest", "{team}", "team",
	)
}
