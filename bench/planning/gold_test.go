package planning

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/agent/plan"
	"errand/agent/plan/nestful"
	"errand/e2e/harness"
	"errand/e2e/planner/scene"
	"errand/internal/testenv"
	"errand/tools"
)

const serverName = "api"

// BenchmarkGold asks for a plan for each request of NESTFUL, and compares it with the gold plan. No plan is run.
func BenchmarkGold(b *testing.B) {
	set, err := nestful.Load(testenv.Data(b, "plans"))
	if err != nil {
		b.Fatal(err)
	}
	counts := map[string]int{}
	var allTools, allLinks tally
	for _, item := range sampled(set.Items) {
		b.Run(item.ID, func(b *testing.B) {
			written, outcome := planFor(b, item, offer(set, item))
			used, links := outline(written)
			goldTools, goldLinks := outline(item.Plan())
			t, l := compare(used, goldTools), compare(links, goldLinks)
			allTools, allLinks = allTools.plus(t), allLinks.plus(l)
			counts["requests"]++
			counts[outcome]++
			if t.exact() {
				counts["right tools"]++
				if l.exact() {
					counts["right tools and links"]++
				}
			}
			fmt.Printf("%s: %s %v\n", item.ID, outcome, used)
		})
	}
	fmt.Printf("\n%v\nF1 of tools %.2f, of links %.2f\n", counts, allTools.f1(), allLinks.f1())
}

// planFor returns the plan that the user would see, if the model wrote it, and else an empty one.
func planFor(b *testing.B, item nestful.Item, offers []*tools.Tool) (*plan.Plan, string) {
	args := flag.Args()
	if scripted() {
		args = harness.Model(modeltest.Func(b, func(modeltest.Request) modeltest.Reply {
			return modeltest.Call(machine.ProposePlan, served(item.Plan()))
		}))
	}
	s := harness.Start(b, append([]string{"--mcp-config", serve(b, offers)}, args...)...)
	task := scene.Settle(s.Client, s.Submit(harness.Object{"goal": item.Request}))
	for task.Status == machine.Waiting && task.Plan == nil {
		task = scene.Settle(s.Client, task.Decide(machine.KindQuestion, "answer", harness.Object{"text": "Use your own judgement."}))
	}
	var trajectory agent.Trajectory
	s.Call("GET "+task.Path()+"/trajectory", nil).Want(http.StatusOK).Into(&trajectory)
	show(trajectory)
	proposals := slices.DeleteFunc(trajectory.Steps, func(m agent.Move) bool { return m.Action != machine.ProposePlan })
	if task.Plan == nil {
		return &plan.Plan{}, "no plan: " + string(task.Status)
	}
	// The agent step that stands in for a third invalid plan is valid, but it is not the model's.
	if own, err := plan.Decode(proposals[len(proposals)-1].Input); err != nil || len(own.Steps) == 0 || own.Steps[0].ID != task.Plan.Steps[0].ID {
		return &plan.Plan{}, "no plan: agent offered"
	}
	if len(proposals) > 1 {
		return task.Plan, "valid after repair"
	}
	return task.Plan, "valid at once"
}

// offer picks an item's own tools, and others of its subset by a hash, so that every run has the same.
func offer(set *nestful.Set, item nestful.Item) []*tools.Tool {
	all := slices.Clone(set.Tools[item.Subset])
	if *offered <= 0 {
		return all
	}
	own, _ := outline(item.Plan())
	order := func(t *tools.Tool) int {
		if slices.Contains(own, short(t.Name)) {
			return -1
		}
		return int(crc32.ChecksumIEEE([]byte(item.ID + t.Name)))
	}
	slices.SortFunc(all, func(x, y *tools.Tool) int { return order(x) - order(y) })
	return all[:min(len(all), max(*offered, len(own)))]
}

// serve offers tools over MCP, and returns the file that names the server.
func serve(b *testing.B, offers []*tools.Tool) string {
	server := mcp.NewServer(&mcp.Implementation{Name: serverName}, nil)
	for _, t := range offers {
		server.AddTool(&mcp.Tool{Name: short(t.Name), Description: t.Description, InputSchema: t.Input, OutputSchema: t.Output},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return nil, errors.New("these tools are only for planning")
			})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	b.Cleanup(site.Close)
	config := filepath.Join(b.TempDir(), "mcp.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {%q: {"url": %q}}}`, serverName, site.URL), 0o600); err != nil {
		b.Fatal(err)
	}
	return config
}

// short keeps a name within what providers allow, as Errand would otherwise rename the tool.
func short(name string) string { return name[:min(len(name), 64-len(serverName+"__"))] }

var label = regexp.MustCompile(`\$\{\{ var\d+`)

// served is a gold plan as it must be written for tools behind MCP.
func served(p *plan.Plan) string {
	for i := range p.Steps {
		p.Steps[i].Tool = serverName + "__" + short(p.Steps[i].Tool)
	}
	text, _ := json.Marshal(p) // it came from JSON
	return label.ReplaceAllString(string(text), "${0}.value")
}
