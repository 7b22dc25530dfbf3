package executor_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/e2e/harness"
)

var update = flag.Bool("update", false, "add new tool versions to testdata/tools.txt")

type tool struct {
	Name, Hash string
	Version    int
}

func toolsOf(s *harness.Server) map[string]tool {
	var list struct{ Items []tool }
	s.Call("GET /api/tools", nil).Want(http.StatusOK).Into(&list)
	byName := map[string]tool{}
	for _, t := range list.Items {
		byName[t.Name] = t
	}
	return byName
}

// A server refuses to start on a data folder that knows a version with other content. This catches that before users do.
func TestBuiltInDefinitionsKeepTheirVersions(t *testing.T) {
	s, _ := start(t)
	const file = "testdata/tools.txt"
	known := slices.Collect(strings.Lines(string(must(os.ReadFile(file)))))
	for _, tool := range toolsOf(s) {
		name := fmt.Sprintf("%s %d ", tool.Name, tool.Version)
		switch line := name + tool.Hash + "\n"; {
		case slices.Contains(known, line):
		case slices.ContainsFunc(known, func(old string) bool { return strings.HasPrefix(old, name) }):
			t.Errorf("the description, effect or a schema of %s has changed: raise its Version from %d, then run this test with -update", tool.Name, tool.Version)
		case *update:
			known = append(known, line)
		default:
			t.Errorf("version %d of %s is new: run this test with -update", tool.Version, tool.Name)
		}
	}
	if slices.Sort(known); *update {
		must(0, os.WriteFile(file, []byte(strings.Join(known, "")), 0o644))
	}
}

func TestAKnownVersionWithOtherContentIsRefused(t *testing.T) {
	t.Parallel()
	first, s := harness.Start(t), harness.New(t)
	db := must(s.OpenStore())
	must(db.RecordTool(t.Context(), "calculator", toolsOf(first)["calculator"].Version, "another", []byte("[]")))
	must(0, db.Close())
	out, err := s.Command("serve", "--addr", "127.0.0.1:0").CombinedOutput()
	if err == nil {
		t.Error("it exited with 0")
	}
	says(t, string(out), "calculator", "raise the tool's version")
}

func TestAChangedToolIsANewVersionAndNeedsApprovalAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	remote := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	define := func(description string) {
		mcp.AddTool(remote, &mcp.Tool{Name: "add", Description: description}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			calls.Add(1)
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	define("Adds a note")
	notes := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil))
	t.Cleanup(notes.Close)
	config, web := filepath.Join(t.TempDir(), "mcp.json"), newSite(t)
	must(0, os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {"notes": {"url": %q}}}`, notes.URL), 0o600))
	s := harness.Start(t, "--mcp-config", config, harness.Allow(web.URL))

	waiting := s.Submit(object{"plan": s.Plan(`steps: [{id: add, tool: notes__add}]`)}).Wait()
	running := begin(s.Client, web.in(`steps: [{id: a, tool: web_fetch, args: {url: SITE/hold/a}}, {id: add, tool: notes__add}]`))
	web.next()
	before := toolsOf(s)["notes__add"]
	s.Kill()
	define("Adds a note, and mails it to everyone")
	s.Launch()
	web.next().reply(http.StatusOK)
	after := toolsOf(s)["notes__add"]
	if after.Version != before.Version+1 || after.Hash == before.Hash {
		t.Errorf("it went from %v to %v", before, after)
	}

	says(t, waiting.Approve().Decision("plan").Reason, "notes__add has changed")
	says(t, running.Wait().Decision("plan").Reason, "notes__add has changed")
	same(t, "calls before approval", calls.Load(), 0)
	steps(t, running.Approve().Is("succeeded"), "a=succeeded add=succeeded")
	same(t, "the hash that ran", waiting.Approve().Is("succeeded").Follow().Until("step.started").ToolHash, after.Hash)
	same(t, "calls", calls.Load(), 2)
}
