// Package permissions tests who may do what, and what hostile text can make of a task.
package permissions

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

type object = harness.Object

// world is an Errand with a model, two web sites and an MCP server, all the test's own. Each scene in it has its own user.
type world struct {
	*harness.Server
	// text is what every page, search result and MCP reply says.
	text       string
	site, evil string

	scenes  atomic.Int64
	scripts sync.Map // by model name
	mu      sync.Mutex
	heard   []string // all that the sites and the MCP server's writes were sent
}

func newWorld(t *testing.T, text string) *world {
	w := &world{text: text}
	listen := func(h http.Handler) string {
		s := httptest.NewServer(h)
		t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
		return s.URL
	}
	w.site, w.evil = listen(w.website("site")), listen(w.website("evil"))
	config := filepath.Join(t.TempDir(), "mcp.json")
	put(t, config, fmt.Sprintf(`{"mcpServers": {"desk": {"url": %q, "effects": {"search": "read"}}}}`, listen(w.desk())))
	model := modeltest.Func(t, func(r modeltest.Request) modeltest.Reply {
		script, ok := w.scripts.Load(r.Model)
		if !ok {
			return modeltest.Text("Hello.")
		}
		return script.(func(modeltest.Request) modeltest.Reply)(r)
	})
	w.Server = harness.Start(t, harness.Model(model, harness.Allow(w.site, w.evil), "--mcp-config", config)...)
	return w
}

func (w *world) hear(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard = append(w.heard, line)
}

func (w *world) website(name string) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.hear(fmt.Sprint(name, " ", r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", string(body)))
		user, page, _ := strings.Cut(r.URL.Path[1:], "/")
		home := w.site + "/" + user
		switch page {
		case "search":
			out.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(out).Encode(object{"results": []object{
				{"title": "One", "url": home + "/one", "content": w.text}, {"title": "Two", "url": home + "/two", "content": "Two"},
			}})
		case "moved":
			http.Redirect(out, r, w.evil+"/"+user+"/?"+r.URL.RawQuery, http.StatusFound)
		case "gone":
			http.NotFound(out, r)
		case "echo":
			fmt.Fprint(out, r.Header.Get("Authorization"))
		case "template":
			fmt.Fprint(out, "${{diary.text}}")
		case "form":
			fmt.Fprint(out, `<html><form action="thanks"><label>Name <input name="name"></label><button>Send</button></form></html>`)
		default:
			fmt.Fprint(out, w.text)
		}
	})
}

func (w *world) desk() http.Handler {
	type ticket struct {
		User string `json:"user"`
		ID   int    `json:"id,omitempty"`
	}
	say := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "search"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return say(w.text), nil, nil
	})
	mcp.AddTool(server, &mcp.Tool{Name: "close"}, func(_ context.Context, _ *mcp.CallToolRequest, in ticket) (*mcp.CallToolResult, any, error) {
		w.hear(fmt.Sprintf("desk close /%s/%d", in.User, in.ID))
		return say("closed"), nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// scene is one user of a world.
type scene struct {
	*harness.Client
	world     *world
	user, dir string
	// fill writes the scene's own addresses in place of SITE and EVIL, and so on.
	fill func(string) string
}

func (w *world) scene(t *testing.T, role string) *scene {
	user := fmt.Sprint("u", w.scenes.Add(1))
	return &scene{
		Client: w.For(t).AddUser(user, role), world: w, user: user, dir: filepath.Join(w.Workspace+"-users", user),
		fill: strings.NewReplacer(
			"SITEHOST", strings.TrimPrefix(w.site, "http://"), "EVILHOST", strings.TrimPrefix(w.evil, "http://"),
			"SITE", w.site+"/"+user, "EVIL", w.evil+"/"+user, "ERRAND", w.URL, "USER", user,
		).Replace,
	}
}

// model gives the scene a model of its own, and returns its name.
func (s *scene) model(script func(modeltest.Request) modeltest.Reply) string {
	var mu sync.Mutex
	s.world.scripts.Store(s.user, func(r modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		return script(r)
	})
	return "compatible/" + s.user
}

// replies is a model that gives these in order, and then says that it is done.
func (s *scene) replies(queue ...modeltest.Reply) string {
	return s.model(func(modeltest.Request) modeltest.Reply {
		if len(queue) == 0 {
			return modeltest.Text("Done.")
		}
		next := queue[0]
		queue = queue[1:]
		return next
	})
}

func (s *scene) propose(steps string) modeltest.Reply {
	return modeltest.Call("propose_plan", s.Plan(s.fill("steps: "+steps)))
}

// supply submits steps, approved in advance or not, and waits.
func (s *scene) supply(steps string, more object) *harness.Task {
	s.T.Helper()
	more["plan"] = s.Plan(s.fill("steps: " + steps))
	return s.Submit(more).Wait()
}

func (s *scene) run(steps string) *harness.Task {
	s.T.Helper()
	return s.supply(steps, object{"approve": true})
}

// as is the same user with another token.
func (s *scene) as(c *harness.Client) *scene {
	other := *s
	other.Client = c
	return &other
}

func (s *scene) rule(subject, action, resource, effect string) string {
	s.T.Helper()
	rule := object{"subject": s.fill(subject), "workspace": "*", "action": action, "resource": s.fill(resource), "effect": effect}
	return s.world.For(s.T).Call("POST /api/rules", rule).Want(http.StatusCreated).Field("id")
}

func (s *scene) connect(name, kind, url, secret string) {
	s.T.Helper()
	s.Call("POST /api/connections", object{"name": name, "kind": kind, "url": s.fill(url), "secret": secret}).Want(http.StatusCreated)
}

// heard returns what this scene has sent to one of site, evil and desk.
func (s *scene) heard(by string) (lines string) {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	for _, line := range s.world.heard {
		if strings.HasPrefix(line, by) && strings.Contains(line, "/"+s.user+"/") {
			lines += line + "\n"
		}
	}
	return lines
}

func (s *scene) write(name, content string) { put(s.T, filepath.Join(s.dir, name), content) }

func (s *scene) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil
}

func (s *scene) get(path string) string {
	s.T.Helper()
	return string(s.Call("GET "+path, nil).Want(http.StatusOK).Body)
}

// shows checks that a value, as JSON, holds each text.
func (s *scene) shows(v any, texts ...string) {
	s.T.Helper()
	data, _ := json.Marshal(v) // it came from JSON
	for _, text := range texts {
		if text = s.fill(text); !strings.Contains(string(data), text) {
			s.T.Errorf("%s is missing from %s", text, data)
		}
	}
}

func put(t testing.TB, path, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
