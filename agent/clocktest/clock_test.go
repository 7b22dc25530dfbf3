// Package clocktest runs routines on a fake clock, with the real store, gate and embedded runner.
package clocktest

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"errand/agent"
	"errand/agent/embedded"
	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/plan"
	"errand/permissions"
	"errand/permissions/accounts"
	"errand/store"
	"errand/tools"
	"errand/tools/undo"
)

const (
	user = accounts.FirstUser
	nop  = `{steps: [{id: a, tool: calculator}]}`
)

type rig struct {
	*testing.T
	*agent.Agent
	dir     string
	stop    func()
	version int           // of the tool
	proceed chan struct{} // the tool waits for this, unless it is nil
	asks    bool          // the tool asks a question
	id      string
	now     time.Time
	runs    int
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// restart drops all that is in memory.
func (r *rig) restart() {
	r.stop()
	ctx, data := r.Context(), filepath.Join(r.dir, "data")
	db, err := store.Open(ctx, data)
	r.check(err)
	people, err := accounts.Open(ctx, db, accounts.Config{Data: data, Workspace: filepath.Join(r.dir, "work")})
	r.check(err)
	_, err = people.Bootstrap(ctx, "")
	r.check(err)
	policy, err := permissions.New(ctx, db, people)
	r.check(err)
	log, err := undo.New(db, data)
	r.check(err)
	models, err := agent.NewModels(ctx, db, nil, agent.ModelSettings{}, model.Config{})
	r.check(err)
	registry := tools.NewRegistry(db.RecordTool)
	r.check(registry.Add(ctx, tools.Define(tools.Spec[struct{}, struct{}]{
		Info: tools.Info{Name: "calculator", Version: r.version, Description: strings.Repeat("Waits. ", r.version), Effect: tools.Pure},
		Run: func(ctx context.Context, call *tools.Call, _ struct{}) (out struct{}, err error) {
			if r.asks {
				_, err = call.Question(ctx, "Which one?")
			}
			if r.proceed != nil {
				<-r.proceed
			}
			return out, err
		},
	})))
	g := &gate.Gate{DB: db, Tools: registry, Policy: policy, Await: func(context.Context, string) error { return nil }}
	r.Agent, err = agent.New(ctx, g, models, log, agent.DefaultLimits())
	r.check(err)
	runner, err := embedded.Start(ctx, r.Agent)
	r.check(err)
	r.stop = func() { r.check(errors.Join(runner.Stop(time.Minute), db.Close())) }
}

// start saves a routine in Brussels, as if at a time in UTC.
func start(t *testing.T, spec, at string) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir(), stop: func() {}, version: 1}
	r.restart()
	t.Cleanup(func() { r.stop() })
	p, err := plan.Parse([]byte(nop), 1<<20)
	r.check(err)
	saved, err := r.SaveRoutine(t.Context(), permissions.Who{User: user}, "", agent.RoutineChange{Plan: p, Schedule: &spec, Timezone: new("Europe/Brussels")})
	r.check(err)
	r.now, err = time.Parse("2006-01-02 15:04", at)
	r.check(err)
	r.id, saved.NextRun = saved.ID, r.NextRuns(&saved, r.now, 1)[0]
	r.check(r.DB.UpdateRoutine(t.Context(), &saved))
	return r
}

func (r *rig) routine() store.Routine {
	saved, err := r.DB.Routine(r.Context(), user, r.id)
	r.check(err)
	return saved
}

// settle returns the last run, once it waits or has ended.
func (r *rig) settle() *journal.Task {
	rows, err := r.DB.Tasks(r.Context(), store.TaskFilter{Owner: user, Routine: r.id, Limit: 1})
	r.check(err)
	t, err := r.Open(r.Context(), user, rows[0].ID)
	r.check(err)
	r.check(r.Await(r.Context(), t, func() bool { return t.Result != nil || t.Status() == machine.Waiting }))
	return t
}

// pass moves the clock on a minute at a time, and checks on which days and at what times in UTC runs start.
func (r *rig) pass(d time.Duration, want string) {
	r.Helper()
	var started []string
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(time.Minute) {
		r.check(r.RunDue(r.Context(), r.now))
		rows, err := r.DB.Tasks(r.Context(), store.TaskFilter{Owner: user, Routine: r.id, Limit: 100})
		for r.check(err); r.runs < len(rows); r.runs++ {
			if started = append(started, r.now.Format("02 15:04")); r.proceed == nil {
				r.settle()
			}
		}
	}
	if got := strings.Join(started, ", "); got != want {
		r.Errorf("runs started at %q, want %q", got, want)
	}
}

func TestSpringSkipsNoRun(t *testing.T) {
	r := start(t, "30 2 * * *", "2026-03-28 00:00")
	r.pass(25*time.Hour, "28 01:30")
	r.restart() // as the clocks jump
	r.pass(24*time.Hour, "29 01:00, 30 00:30")
}

func TestAutumnDoublesNoRun(t *testing.T) {
	r := start(t, "30 2 * * *", "2026-10-24 00:00")
	r.pass(25*time.Hour, "24 00:30, 25 00:30")
	r.restart() // as the hour begins again
	r.pass(25*time.Hour, "26 01:30")
}

func TestAnHourlyRoutineKeepsItsPace(t *testing.T) {
	start(t, "30 * * * *", "2026-10-25 00:00").pass(3*time.Hour, "25 00:30, 25 01:30, 25 02:30")
}

func TestDowntimeMakesUpOneRun(t *testing.T) {
	r := start(t, "0 7 * * *", "2026-03-25 00:00")
	r.now = r.now.AddDate(0, 0, 6) // over the change of the clocks
	r.restart()
	_, err := r.SaveRoutine(t.Context(), permissions.Who{User: user}, r.id, agent.RoutineChange{Name: new("Renamed")})
	r.check(err)
	r.pass(6*time.Hour, "31 00:00, 31 05:00")
}

func TestACrashAfterAStartDoesNotRepeatTheRun(t *testing.T) {
	r := start(t, "0 * * * *", "2026-06-01 00:30")
	due := r.routine().NextRun
	r.pass(31*time.Minute, "01 01:00")
	r.restart()
	lost := r.routine() // the run was committed, and the routine's next time was not
	lost.NextRun = due
	r.check(r.DB.UpdateRoutine(t.Context(), &lost))
	r.pass(time.Hour, "01 02:00")
}

func TestRunsDoNotOverlap(t *testing.T) {
	r := start(t, "0 * * * *", "2026-06-01 00:30")
	r.proceed = make(chan struct{})
	r.pass(5*time.Hour, "01 01:00")
	close(r.proceed)
	r.settle()
	r.pass(time.Hour, "01 06:00")
}

func TestAChangedToolMakesARunWaitAndWaitingCountsAsFailure(t *testing.T) {
	r := start(t, "0 * * * *", "2026-06-01 00:30")
	r.version++
	r.restart()
	r.pass(3*time.Hour, "01 01:00")
	if saved := r.routine(); saved.Failures != 2 || saved.Paused != "" {
		t.Errorf("after two missed runs it has %d failures, and is paused for %q", saved.Failures, saved.Paused)
	}
	r.pass(time.Hour, "")
	if saved := r.routine(); !strings.Contains(saved.Paused, "still waiting") || !saved.NextRun.IsZero() {
		t.Errorf("after three it is paused for %q, and due at %s", saved.Paused, saved.NextRun)
	}

	// Approving that run approves the routine on the new tool.
	who := permissions.Who{User: user}
	r.check(r.Decide(t.Context(), r.settle().Decisions[0].ID, agent.Choice{Who: who, Choice: "approve"}))
	r.settle()
	r.restart()
	_, err := r.RunRoutine(t.Context(), who, r.id, nil)
	if r.check(err); r.settle().Status() != machine.Succeeded {
		t.Error("the next run did not succeed unasked")
	}
}

func TestTheOwnerIsToldOfAQuestionFromARunningCall(t *testing.T) {
	r, told := start(t, "0 * * * *", "2026-06-01 00:30"), make(chan string, 1)
	r.asks, r.Tell = true, func(_ context.Context, _, title, _, _ string) { told <- title }
	r.check(r.RunDue(t.Context(), r.now.Add(time.Hour)))
	select {
	case title := <-told:
		if title != "A task waits for you" {
			t.Errorf("the owner was told %q", title)
		}
	case <-time.After(time.Minute):
		t.Error("the owner was not told")
	}
	_, err := r.Cancel(t.Context(), user, r.settle().ID)
	r.check(err)
}
