// Package planner writes what models are asked, and reads what they reply:
// the planner's ReAct loop, that of an agent step, and the think tool.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/permissions"
	"errand/store"
	"errand/tools"
	"errand/tools/connection"
)

// Planner builds each turn's prompt from a task's journal, so a loop resumes wherever it stopped.
type Planner struct {
	Gate *gate.Gate
	// Changed lists the files that a task changed.
	Changed func(ctx context.Context, task string) ([]string, error)
	// AwaitTools waits briefly for tools that are still being registered.
	AwaitTools func(ctx context.Context) error
	// Connections lists a user's connections. If it is nil, the prompt names none.
	Connections func(ctx context.Context, user string, kinds ...string) ([]connection.Connection, error)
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
	// left is the time that an agent step still has.
	left time.Duration
	// setting and goal make the first message.
	setting, goal string
	entries       []entry
	imported      []machine.Exchange
}

// Prepare reads the state for the turn that ref names.
func (p *Planner) Prepare(ctx context.Context, t *journal.Task, ref machine.Ref) (*Turn, error) {
	env, err := p.Gate.Env(t)
	if err != nil {
		return nil, err
	}
	turn := &Turn{planner: p, row: t.Row, env: env, who: gate.Who(t), setting: p.setting(t, env.Zone), imported: t.Request.History}
	if ref.Step != "" {
		if turn.goal, err = boxGoal(ctx, t, ref); err != nil {
			return nil, err
		}
		turn.box, turn.goal = append([]string{}, gate.BoxTools(t.Step(ref.Step).Step)...), "Goal: "+turn.goal
		turn.left = t.TimeLeft(t.Call(machine.Ref{Step: ref.Step, Item: ref.Item}))
	} else {
		turn.reviewing, turn.setting, turn.goal = t.Approved != nil, turn.setting+supplied(t), cmp.Or(t.Goal, "The user supplied a plan.")
	}
	turn.entries = transcript(t.LoopOf(ref), turn.box != nil, func(r machine.Report) []part { return p.report(ctx, t, r) })
	return turn, nil
}

// Generate asks the model, with a prompt that fits its window. The result lacks only its claim.
func (t *Turn) Generate(ctx context.Context, client *model.Client, onText, onThought func(string)) (machine.Result, error) {
	if t.box != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.left)
		defer cancel()
	}
	prompt, err := t.prompt(ctx, client.Structured())
	if err != nil {
		return machine.Result{}, err
	}
	result := machine.Result{Private: prompt.private, Outside: prompt.outside}
	reply, note, err := prompt.send(ctx, client, onText, onThought)
	if reply.Usage != (model.Usage{}) {
		result.Usage = &machine.Usage{Input: reply.Usage.Input, Output: reply.Usage.Output}
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		// Transient, since a wait for a person in the meantime gives the step more time. Otherwise the machine ends it.
		return result, tools.Transient(errors.New("the step's time ran out during the model's reply"))
	} else if err != nil {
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

func (t *Turn) prompt(ctx context.Context, structured bool) (*prompt, error) {
	g := t.planner.Gate
	p := &prompt{entries: t.entries, mustCall: t.box != nil, loaded: map[string][]byte{}}
	p.load = func(hash string) ([]byte, error) { return g.DB.Blob(ctx, t.row.N, hash) }
	connections, err := t.connections(ctx)
	if err != nil {
		return nil, err
	}
	p.opening = said(model.User, t.setting+named(connections)+"\n"+t.goal)
	if t.box != nil {
		p.briefings = agentBriefings(g.Tools, t.box, structured)
		return p, nil
	}
	if err := t.planner.AwaitTools(ctx); err != nil {
		return nil, err
	}
	p.briefings = plannerBriefings(withoutIdle(g.Offers(ctx, t.who, t.env), connections), t.reviewing, structured)
	return p, t.recall(ctx, p)
}
