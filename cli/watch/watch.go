// Package watch shows a task at the terminal as it goes, and puts its decisions to the person there.
package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"errand/agent"
	"errand/agent/machine"
	"errand/cli/client"
	t "errand/cli/terminal"
)

// patience covers a restart of the server, with the time that it gives running calls.
const patience = 2 * time.Minute

// Options say how to watch.
type Options struct {
	Screen *t.Screen
	// Keyboard is nil if there is nobody to ask.
	Keyboard *t.Keyboard
	// After is the last event that needs no showing.
	After int
	// Owns makes the end of the context cancel the task, and a decision that nobody can answer end the watching.
	// Otherwise the first only ends the watching, and the second is waited for.
	Owns bool
	// Each, if set, is given every event.
	Each func(client.Event) error
}

// errLeft ends the watching of a task that still waits.
var errLeft = errors.New("nobody is there to answer")

type watcher struct {
	Options
	progress
	api   client.Client
	task  *agent.Task
	shown string // the hash of the plan that is on the screen

	events      chan client.Event
	backlog     []client.Event // what arrived during a question
	interrupted <-chan struct{}
}

// Task follows a task until it has ended or has to be left, and returns it as it then is.
func Task(ctx context.Context, api client.Client, task *agent.Task, options Options) (*agent.Task, error) {
	api.Patience = patience
	w := &watcher{Options: options, api: api, task: task, events: make(chan client.Event), interrupted: ctx.Done()}
	w.titles = map[string]string{}
	w.learnTitles()
	if w.Owns {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var streamErr error
	go func(id string) {
		defer close(w.events)
		streamErr = api.Follow(ctx, id, options.After, func(e client.Event) {
			select {
			case w.events <- e:
			case <-ctx.Done():
			}
		})
	}(task.ID)
	defer w.Screen.Live(nil)

	err := w.follow(ctx)
	if err == nil {
		err = streamErr
	}
	if err == nil || errors.Is(err, errLeft) {
		err = w.refresh(ctx)
	}
	if err == nil {
		w.Screen.Print(outcomeRows(w.task)...)
	}
	return w.task, err
}

// follow returns nil once the stream has closed.
func (w *watcher) follow(ctx context.Context) (err error) {
	frames := time.NewTicker(100 * time.Millisecond)
	defer frames.Stop()
	// Those that opened later are met in the stream.
	for _, d := range w.task.Decisions {
		if err == nil && w.After >= w.task.Seq {
			err = w.decide(ctx, d.ID)
		}
	}
	for err == nil {
		if len(w.backlog) > 0 {
			e := w.backlog[0]
			w.backlog = w.backlog[1:]
			err = w.handle(ctx, e)
			continue
		}
		select {
		case e, open := <-w.events:
			if !open {
				return nil
			}
			err = w.handle(ctx, e)
		case now := <-frames.C:
			w.Screen.Live(w.rows(now))
		case <-w.interrupted:
			err = w.interrupt(ctx)
		}
	}
	return err
}

func (w *watcher) interrupt(ctx context.Context) error {
	if w.interrupted = nil; !w.Owns {
		return ctx.Err()
	}
	w.Screen.Print(t.Row{t.Yellow.Of("Cancelling the task…")})
	return w.api.Call(ctx, client.Route("POST /api/tasks/%s/cancel", w.task.ID), nil, nil)
}

func (w *watcher) handle(ctx context.Context, e client.Event) error {
	if w.Each != nil && e.Type != "" {
		if err := w.Each(e); err != nil {
			return err
		}
	}
	if rows := w.take(&e.Event); rows != nil {
		w.Screen.Print(rows...)
	}
	switch e.Type {
	case machine.PlanApproved:
		if err := w.refresh(ctx); err != nil {
			return err
		}
		if w.task.Plan != nil && w.task.PlanHash == e.PlanHash && w.shown != e.PlanHash {
			w.shown = e.PlanHash
			w.Screen.Print(append(planRows(w.task.Plan, w.task.Steps), t.Row{})...)
		}
	case machine.DecisionOpened:
		return w.decide(ctx, e.Decision)
	}
	return nil
}

func (w *watcher) refresh(ctx context.Context) error {
	var task agent.Task
	err := w.api.Call(ctx, client.Route("GET /api/tasks/%s", w.task.ID), nil, &task)
	if err == nil {
		w.task = &task
		w.learnTitles()
	}
	return err
}

func (w *watcher) learnTitles() {
	for _, step := range w.task.Steps {
		w.titles[step.ID] = step.Title
	}
}

// decide shows a decision if it is still open, and asks for the answer.
func (w *watcher) decide(ctx context.Context, id string) error {
	if err := w.refresh(ctx); err != nil {
		return err
	}
	i := slices.IndexFunc(w.task.Decisions, func(d agent.Decision) bool { return d.ID == id })
	if i < 0 {
		return nil
	}
	d := &w.task.Decisions[i]
	w.Screen.Print(append(decisionRows(d, w.task), t.Row{})...)
	if d.Kind == machine.KindPlan {
		w.shown = d.PlanHash
	}
	if w.Keyboard != nil {
		if err := w.ask(ctx, d); !errors.Is(err, errLeft) {
			return err
		}
	}
	if w.Screen.Print(howToAnswer(d)); w.Owns {
		return errLeft
	}
	return nil
}
