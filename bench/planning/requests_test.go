package planning

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/agent/plan"
	"errand/e2e/harness"
	"errand/e2e/planner/scene"
)

// cost is what one or more requests took.
type cost struct {
	played, met, calls, tokens int
	time                       time.Duration
}

func (c *cost) add(o cost) {
	*c = cost{c.played + o.played, c.met + o.met, c.calls + o.calls, c.tokens + o.tokens, c.time + o.time}
}

func (c cost) String() string {
	return fmt.Sprintf("met %d of %d, %d model calls, %d prompt tokens, %.1f s", c.met, c.played, c.calls, c.tokens, c.time.Seconds())
}

// BenchmarkHello tries the simplest request, from chat to a file on disk.
func BenchmarkHello(b *testing.B) {
	var total cost
	for i := range *tries {
		b.Run(fmt.Sprint(i+1), func(b *testing.B) {
			w, _ := open(b, scene.Hello)
			c, _ := play(w, scene.Hello, harness.Object{"goal": scene.Hello.Goal})
			total.add(c)
		})
	}
	fmt.Printf("\nhello: %s\n", total)
}

// way is how a request is given to one agent step.
type way struct {
	name string
	// few gives it only the tools that the request needs, as if someone knew them in advance.
	few bool
	// together has the scripted model make all the calls of a for_each in one turn.
	together bool
}

// BenchmarkPlanOrAgent plays each request as a plan, and as one agent step.
// A scripted agent makes the calls that the plan made, and does the thinking itself at no extra call.
func BenchmarkPlanOrAgent(b *testing.B) {
	ways := []way{{name: "agent"}, {name: "agent-few", few: true}}
	if scripted() {
		ways = append(ways, way{name: "agent-together", together: true}, way{"agent-few-together", true, true})
	}
	var planned cost
	totals := make([]cost, len(ways))
	for _, s := range sampled(scene.Requests) {
		var moves []agent.Move
		var site string
		b.Run(s.Name+"/plan", func(b *testing.B) {
			w, _ := open(b, s)
			c, trajectory := play(w, s, harness.Object{"goal": w.Fill(s.Goal)})
			planned.add(c)
			moves, site = append(trajectory.Steps, agent.Move{Action: machine.TaskCompleted, Thought: trajectory.Answer}), w.Site
		})
		for i, way := range ways {
			b.Run(s.Name+"/"+way.name, func(b *testing.B) {
				w, m := open(b, s)
				if m != nil {
					m.Queue(replay(moves, way.together, strings.NewReplacer(site, w.Site))...)
				}
				c, _ := play(w, s, harness.Object{"plan": oneAgent(w, s, way.few)})
				totals[i].add(c)
			})
		}
	}
	fmt.Printf("\nplan: %s\n", planned)
	for i, way := range ways {
		if totals[i].tokens > 0 { // -bench may have left it out
			fmt.Printf("%s: %s; the plans took %.2f of its tokens\n", way.name, totals[i], float64(planned.tokens)/float64(totals[i].tokens))
		}
	}
}

func open(b *testing.B, s scene.Scene) (*scene.World, *modeltest.Server) {
	if scripted() {
		return s.Rehearse(b, "--model-context", "128000")
	}
	return scene.Open(b, flag.Args()...), nil
}

func play(w *scene.World, s scene.Scene, body harness.Object) (cost, agent.Trajectory) {
	task := w.Finish(body)
	c := cost{played: 1, tokens: task.Usage.Input, time: task.Finished.Sub(task.Created)}
	for _, e := range task.Follow().All() {
		if e.Type == "model.started" || strings.HasSuffix(e.Type, machine.Started) && e.Tool == "think" {
			c.calls++
		}
	}
	if s.Met(w, task) {
		c.met = 1
	}
	var trajectory agent.Trajectory
	w.Call("GET "+task.Path()+"/trajectory", nil).Want(http.StatusOK).Into(&trajectory)
	fmt.Printf("%s: %s, %s %.200s\n", w.T.Name(), c, task.Status, task.Error)
	show(trajectory)
	return c, trajectory
}

// oneAgent is a plan of one agent step, with every tool that the planner has or just the scene's.
func oneAgent(w *scene.World, s scene.Scene, few bool) *plan.Plan {
	var all struct {
		Items []struct{ Name, Unavailable string }
	}
	w.Call("GET /api/tools", nil).Want(http.StatusOK).Into(&all)
	needed, _ := outline(w.Plan(w.Fill(s.Plan)))
	if s.Look {
		needed = append(needed, "file_list")
	}
	var names []string
	for _, tool := range all.Items {
		own := slices.Contains([]string{machine.AgentTool, "think", "restore", "tool_search"}, tool.Name)
		if tool.Unavailable == "" && !own && (!few || slices.Contains(needed, tool.Name)) {
			names = append(names, tool.Name)
		}
	}
	return &plan.Plan{
		Steps:  []plan.Step{{ID: "work", Tool: machine.AgentTool, OnError: plan.Fail, Args: map[string]any{"goal": w.Fill(s.Goal), "tools": names, "max_calls": *calls}}},
		Result: "${{ work.summary }}",
	}
}

// replay turns the moves of a planned task into an agent's replies.
func replay(moves []agent.Move, together bool, site *strings.Replacer) (replies []modeltest.Reply) {
	for _, move := range moves {
		switch args := site.Replace(string(move.Input)); {
		case move.Action == machine.TaskCompleted:
			replies = append(replies, modeltest.Call(move.Action, harness.Object{"success": true, "summary": move.Thought}))
		case machine.IsControl(move.Action) || move.Action == "answer" || move.Action == "think":
		case together && move.Item > 1:
			replies[len(replies)-1] = replies[len(replies)-1].And(move.Action, args)
		default:
			replies = append(replies, modeltest.Call(move.Action, args))
		}
	}
	return replies
}
