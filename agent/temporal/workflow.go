package temporal

import (
	"errors"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names that histories record.
const (
	workflowName    = "task"
	wakeSignal      = "wake"
	advanceActivity = "advance"
	modelActivity   = "call_model"
	toolActivity    = "call_tool"
	releaseActivity = "release"
)

var (
	statusKey = sdk.NewSearchAttributeKeyKeyword("ErrandStatus")
	stepsKey  = sdk.NewSearchAttributeKeyInt64("ErrandSteps")
)

const (
	// heartbeatLimit is how long a worker may be silent before another looks into its call.
	heartbeatLimit = 6 * time.Second
	// pickupLimit is the same for a task's home, and for a workflow's next move.
	pickupLimit = 5 * time.Second
	// activityLimit is never the bound that counts: the machine bounds a call, and a question may wait for days.
	activityLimit = 365 * 24 * time.Hour
	// longHistory is well short of Temporal's limit of 51,200 events.
	longHistory = 20_000
)

// progress is all that a workflow knows of its task, as of one event. Nothing that a person, a model or a tool wrote is in it.
type progress struct {
	Task   string    `json:"task"`
	Seq    int       `json:"seq,omitempty"`
	Status string    `json:"status,omitempty"`
	Steps  int       `json:"steps,omitempty"`
	Ended  bool      `json:"ended,omitempty"`
	Calls  []call    `json:"calls,omitempty"`
	Wake   time.Time `json:"wake,omitzero"`
	// Home is the worker that must do all of the task's work.
	Home string `json:"home,omitempty"`
	// Due asks for an advance, because the sender could not start what is next or does not know what is.
	Due bool `json:"due,omitempty"`
}

// call is a call in flight.
type call struct {
	Claim int  `json:"claim"`
	Model bool `json:"model,omitempty"`
}

// order is an activity's input.
type order struct {
	Task  string `json:"task"`
	Claim int    `json:"claim,omitempty"`
	// Silent is a home that did not pick up its work.
	Silent string `json:"silent,omitempty"`
}

// flow schedules what the latest progress calls for. A change to what it schedules needs workflow.GetVersion.
type flow struct {
	ctx    workflow.Context
	events workflow.Selector
	progress
	shown  progress
	silent string
	busy   map[int]bool // the claims that have an activity; 0 stands for the advance
	timer  time.Time    // the earliest that is set
}

// runTask is the workflow. It returns the task's last status.
func runTask(ctx workflow.Context, start progress) (string, error) {
	f := &flow{ctx: ctx, events: workflow.NewSelector(ctx), progress: start, busy: map[int]bool{}}
	f.events.AddReceive(workflow.GetSignalChannel(ctx, wakeSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var p progress
		signals.Receive(ctx, &p)
		f.learn(p)
	})
	for {
		if err := errors.Join(ctx.Err(), f.show()); err != nil {
			return "", err
		}
		info := workflow.GetInfo(ctx)
		switch long := info.GetCurrentHistoryLength() > longHistory; {
		case f.Ended:
			f.release()
			return f.Status, nil
		case len(f.busy) == 0 && (long || info.GetContinueAsNewSuggested()):
			// The advance makes up for any signal that is left unread.
			return "", workflow.NewContinueAsNewError(ctx, workflowName, progress{Task: f.Task, Home: f.Home, Due: true})
		case !long:
			f.schedule()
		}
		for f.events.Select(ctx); f.events.HasPending(); {
			f.events.Select(ctx)
		}
	}
}

// learn takes in progress, which arrives in any order.
func (f *flow) learn(p progress) {
	due := f.Due || p.Due
	if p.Ended && p.Home == "" {
		p.Home = f.Home // the store forgets it at the end
	}
	if p.Seq >= f.Seq && p.Seq > 0 || p.Ended {
		f.progress = p
	}
	f.Due = due
}

func (f *flow) show() error {
	if f.Status == f.shown.Status && f.Steps == f.shown.Steps {
		return nil
	}
	f.shown = f.progress
	return workflow.UpsertTypedSearchAttributes(f.ctx, statusKey.ValueSet(f.Status), stepsKey.ValueSet(int64(f.Steps)))
}

func (f *flow) schedule() {
	queues := queues(workflow.GetInfo(f.ctx).TaskQueueName)
	if (f.Due || f.silent != "") && !f.busy[0] {
		queue := queues.advances(f.Home)
		if f.silent != "" {
			queue = queues.advances("")
		}
		f.execute(advanceActivity, queue, order{Task: f.Task, Silent: f.silent})
		f.Due, f.silent = false, ""
	}
	for _, c := range f.Calls {
		name := toolActivity
		if c.Model {
			name = modelActivity
		}
		if !f.busy[c.Claim] && (f.Home == "" || !f.busy[0]) {
			f.execute(name, queues.calls(f.Home), order{Task: f.Task, Claim: c.Claim})
		}
	}
	// A timer that is no longer needed is left to fire: a tick with nothing to do is harmless.
	if at := f.Wake; !at.IsZero() && (f.timer.IsZero() || at.Before(f.timer)) && !f.busy[0] {
		f.timer = at
		f.events.AddFuture(workflow.NewTimer(f.ctx, max(at.Sub(workflow.Now(f.ctx)), time.Millisecond)), func(workflow.Future) {
			if f.Due = true; f.timer.Equal(at) {
				f.timer = time.Time{}
			}
		})
	}
}

func (f *flow) execute(name, queue string, o order) {
	// Retries are safe without limit: a call is made only by whoever takes it in the database, and that happens once.
	options := workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: activityLimit, HeartbeatTimeout: heartbeatLimit,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 2 * time.Second},
	}
	home := f.Home
	if home != "" && o.Silent == "" {
		options.ScheduleToStartTimeout = pickupLimit
	}
	f.busy[o.Claim] = true
	f.events.AddFuture(workflow.ExecuteActivity(workflow.WithActivityOptions(f.ctx, options), name, o), func(done workflow.Future) {
		delete(f.busy, o.Claim)
		var p progress
		if err := done.Get(f.ctx, &p); err != nil {
			f.Due, f.silent = true, home
		} else {
			f.learn(p)
		}
	})
}

// release frees what the task's home keeps for it. A home that is gone has nothing to free.
func (f *flow) release() {
	if f.Home != "" {
		_ = workflow.ExecuteActivity(workflow.WithActivityOptions(f.ctx, workflow.ActivityOptions{
			TaskQueue: queues(workflow.GetInfo(f.ctx).TaskQueueName).calls(f.Home), ScheduleToCloseTimeout: pickupLimit,
		}), releaseActivity, order{Task: f.Task}).Get(f.ctx, nil)
	}
}

// queues is the name of an installation's main task queue, which has the workflows and the calls.
type queues string

func (q queues) calls(home string) string {
	if home != "" {
		return string(q) + "@" + home
	}
	return string(q)
}

// advances have their own queue, so that a time limit or a cancel never waits for a call's slot.
func (q queues) advances(home string) string {
	if home != "" {
		return q.calls(home)
	}
	return string(q) + "-advance"
}
