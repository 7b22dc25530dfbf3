// Package planner writes what models are asked, and reads what they reply:
// the planner's ReAct loop, that of an agent step, and the think tool.
package planner

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/permissions"
	"errand/store"
	"errand/tools"
)

var (
	//go:embed planner.md
	plannerPrompt string
	//go:embed agent.md
	agentPrompt string
)

// Planner builds each turn's prompt from a task's journal, so a loop resumes wherever it stopped.
type Planner struct {
	Gate *gate.Gate
	// Changed lists the files that a task changed.
	Changed func(ctx context.Context, task string) ([]string, error)
	// AwaitTools waits briefly for tools that are still being registered.
	AwaitTools func(ctx context.Context) error
}

// Turn is what one model call needs from the task's state. It stays valid while the state moves on.
type Turn struct {
	planner *Planner
	row     store.Task
	env     *tools.Env
	who     permissions.Who
	// box lists an agent step's tools. It is nil for the planner.
	box       []string
	reviewing bool
	opening   entry
	entries   []entry
	imported  []machine.Exchange
}

// Prepare reads the state for the turn that ref names.
func (p *Planner) Prepare(ctx context.Context, t *journal.Task, ref machine.Ref) (*Turn, error) {
	env, err := p.Gate.Env(t)
	if err != nil {
		return nil, err
	}
	turn, loop := &Turn{planner: p, row: t.Row, env: env, who: gate.Who(t), imported: t.Request.History}, t.LoopOf(ref)
	now := "Now: " + t.Now(env.Zone).Format("Monday 2006-01-02 15:04") + ", zone " + env.Zone.String() + "."
	if ref.Step != "" {
		goal, err := boxGoal(ctx, t, ref)
		if err != nil {
			return nil, err
		}
		turn.box, turn.opening = append([]string{}, gate.BoxTools(t.Step(ref.Step).Step)...), said(model.User, now+"\n\nGoal: "+goal)
	} else {
		turn.reviewing, turn.opening = t.Approved != nil, said(model.User, opening(t, now, p.Gate))
	}
	turn.entries = transcript(loop, func(r machine.Report) []part { return p.report(ctx, t, r) })
	return turn, nil
}

func opening(t *journal.Task, now string, g *gate.Gate) string {
	location := "not set"
	if user := g.Policy.Accounts.View().User(t.Request.User); user != nil && user.Location != "" {
		location = user.Location
	}
	text := fmt.Sprintf("%s The user's location: %s.\n", now, location)
	if files := t.Request.Attachments; len(files) > 0 {
		names, _ := journal.Marshal(files) // strings
		text += fmt.Sprintf("Attached files: %s\n", names)
	}
	if len(t.Request.Inputs) > 0 {
		inputs, _ := journal.Marshal(t.Request.Inputs) // came from JSON
		text += fmt.Sprintf("A plan can refer to these as inputs.NAME: %s\n", journal.Preview(inputs, 2000))
	}
	if t.Goal == "" {
		return text + "\nThe user supplied a plan."
	}
	return text + "\n" + t.Goal
}

// Generate asks the model, with a prompt that fits its window. The result lacks only its claim.
func (t *Turn) Generate(ctx context.Context, client *model.Client, onText, onThought func(string)) (machine.Result, error) {
	prompt, err := t.prompt(ctx)
	if err != nil {
		return machine.Result{}, err
	}
	result := machine.Result{Private: prompt.private, Outside: prompt.outside}
	reply, note, err := prompt.send(ctx, client, onText, onThought)
	if reply.Usage != (model.Usage{}) {
		result.Usage = &machine.Usage{Input: reply.Usage.Input, Output: reply.Usage.Output}
	}
	if err != nil {
		return result, err
	}
	if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		return result, tools.Transient(fmt.Errorf("the model %s replied with nothing", client.Name()))
	}
	result.Note, result.Reply = note, &machine.Reply{Text: reply.Text, Reasoning: reply.Reasoning, Opaque: reply.Opaque}
	for _, call := range reply.Calls {
		result.Reply.Calls = append(result.Reply.Calls, machine.Action{
			ID: call.ID, Name: call.Name, Args: call.Args, Reads: t.planner.Gate.Reads(ctx, t.env, call.Name, call.Args),
		})
	}
	return result, nil
}

func (t *Turn) prompt(ctx context.Context) (*prompt, error) {
	g := t.planner.Gate
	p := &prompt{opening: t.opening, entries: t.entries, loaded: map[string][]byte{}}
	p.load = func(hash string) ([]byte, error) { return g.DB.Blob(ctx, t.row.N, hash) }
	if t.box != nil {
		p.systems = []string{agentPrompt}
		for _, name := range t.box {
			if tool := g.Tools.Get(name); tool != nil {
				p.functions = append(p.functions, function(tool))
			}
		}
		p.functions = append(p.functions, taskCompleted())
		return p, nil
	}
	if err := t.planner.AwaitTools(ctx); err != nil {
		return nil, err
	}
	offers := g.Offers(ctx, t.who, t.env)
	external := slices.ContainsFunc(offers, func(o gate.Offer) bool { return o.External() })
	for _, offer := range offers {
		if offer.Look && offer.Why == "" && (offer.Name != searchTool || external) {
			p.functions = append(p.functions, function(offer.Tool))
		}
	}
	p.functions = append(p.functions, askUser(), proposePlan())
	if t.reviewing {
		p.functions = append(p.functions, acceptResult())
	}
	p.systems = []string{plannerPrompt + catalogue(offers, false), plannerPrompt + catalogue(offers, true)}
	return p, t.recall(ctx, p)
}
