// Package agent runs tasks. It joins the state machine to the journal, the gate and the planner,
// and is the one interface to tasks for the server and for both runners.
package agent

import (
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"sync"
	"time"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/planner"
	"errand/internal/wait"
	"errand/store"
	"errand/tools/undo"
)

// Limits are the bounds on tasks. Each is a setting.
type Limits struct {
	gate.Limits
	Tokens, Revisions int
	Time              time.Duration
	Running, PerHost  int
}

// DefaultLimits are set well above real use.
func DefaultLimits() Limits {
	return Limits{
		Limits: gate.Limits{Steps: 2000, ModelSteps: 50, Items: 1000, Value: 32 << 20, Timeout: 2 * time.Minute, LongTimeout: 30 * time.Minute},
		Tokens: 500_000, Revisions: 3, Time: 2 * time.Hour, Running: 256, PerHost: 6,
	}
}

// Runner commits a task's inputs through Advance, and sees to the effects and timers that follow.
// Both methods return after the commit.
type Runner interface {
	Create(ctx context.Context, t *journal.Task, in machine.Create) error
	Send(ctx context.Context, id string, in machine.Input) error
}

// Observer is told of each commit, while the task is locked. It must be quick and must not keep the state.
type Observer func(t *journal.Task, events []machine.Event)

// Agent is safe for concurrent use once its fields are set.
type Agent struct {
	DB      *store.DB
	Gate    *gate.Gate
	Planner *planner.Planner
	Models  *Models
	Undo    *undo.Log
	Limits  Limits

	Runner    Runner
	Observers []Observer
	Trace     Tracer // may be nil
	// Tell sends a user a notification about a task or a routine. path is a place in the page.
	Tell func(ctx context.Context, user, title, text, path string)

	hosts     hostSlots
	claiming  sync.Map
	routines  sync.Mutex
	alerts    alertLimit
	unindexed chan struct{}
}

// New returns an agent that lacks only its runner, and registers the tools that need it.
func New(ctx context.Context, g *gate.Gate, models *Models, log *undo.Log, limits Limits) (*Agent, error) {
	g.Limits = limits.Limits
	a := &Agent{
		DB: g.DB, Gate: g, Models: models, Undo: log, Limits: limits, hosts: hostSlots{limit: limits.PerHost, byHost: map[string]*slots{}},
		Tell: func(context.Context, string, string, string, string) {}, unindexed: make(chan struct{}, 1),
	}
	a.Planner = &planner.Planner{Gate: g, Changed: a.changedFiles, AwaitTools: func(context.Context) error { return nil }}
	a.Observers = []Observer{a.alert, a.watchRoutine, a.watchIndex}
	g.Policy.Accounts.BeforeDelete, g.Policy.Accounts.BeforeDeleteWorkspace = a.eraseUser, a.closeWorkspace
	g.Policy.Actions = func() (names []string) {
		for _, tool := range g.Tools.All() {
			if !tool.External() {
				names = append(names, tool.Name)
			}
		}
		return names
	}
	return a, g.Tools.Add(ctx, append(a.Planner.Tools(), a.taskTool(), log.Tool())...)
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns an id that sorts by time, so that new rows land together in an index.
func NewID() string {
	var b [14]byte
	binary.BigEndian.PutUint64(b[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(b[6:])
	return idEncoding.EncodeToString(b[:])[:22]
}

// Await follows a task until done says so or ctx ends. Either way the task is then as current as it can be.
func (a *Agent) Await(ctx context.Context, t *journal.Task, done func() bool) error {
	if done() {
		return nil
	}
	cursor := a.DB.FollowTask(t.ID, t.Seq)
	defer cursor.Close()
	for {
		// The cursor is only for waking: it was there before this read, so no commit can be missed.
		if err := t.CatchUp(context.WithoutCancel(ctx)); err != nil || done() {
			return err
		}
		if !wait.For(ctx, cursor.Wake()) {
			return nil
		}
	}
}

// Offers lists the tools as a user would have them in their own workspace.
func (a *Agent) Offers(ctx context.Context, ask Ask) ([]gate.Offer, error) {
	t, err := a.draft(ask)
	if err != nil {
		return nil, err
	}
	env, err := a.Gate.Env(t)
	if err == nil {
		err = a.Planner.AwaitTools(ctx)
	}
	if err != nil {
		return nil, err
	}
	return a.Gate.Offers(ctx, ask.Who, env), nil
}
