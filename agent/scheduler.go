package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions"
	"errand/store"
)

// maxFailures in a row pause a routine.
const maxFailures = 3

// RunRoutine starts a run by hand, under the caller's own token.
func (a *Agent) RunRoutine(ctx context.Context, who permissions.Who, id string, inputs map[string]any) (string, error) {
	a.routines.Lock()
	defer a.routines.Unlock()
	r, err := a.DB.Routine(ctx, who.User, id)
	if err != nil {
		return "", err
	}
	last, err := a.lastRun(ctx, &r)
	if err != nil {
		return "", err
	}
	if last.Phase != store.Ended {
		return "", tooLate("the routine's last run, task %s, is still %s; runs do not overlap", last.ID, last.Status)
	}
	ask, err := routineAsk(&r, who, inputs)
	if err != nil {
		return "", err
	}
	// What was approved is the plan with its saved inputs. To run it with others is to approve them.
	if token := a.Gate.Policy.Accounts.View().Token(who.User, who.Token); len(inputs) > 0 && token != nil && !token.CanApprove {
		ask.Approve = machine.ApproveNone
	}
	return a.Submit(ctx, ask)
}

// lastRun returns the routine's latest task. If there is none, it has no id and has ended.
func (a *Agent) lastRun(ctx context.Context, r *store.Routine) (store.Task, error) {
	runs, err := a.DB.Tasks(ctx, store.TaskFilter{Owner: r.Owner, Routine: r.ID, Limit: 1})
	if len(runs) == 0 {
		return store.Task{Phase: store.Ended}, err
	}
	return runs[0], nil
}

// RunDue starts the routines that are due at now. After downtime that is one run each, however many were missed.
func (a *Agent) RunDue(ctx context.Context, now time.Time) error {
	a.routines.Lock()
	defer a.routines.Unlock()
	due, err := a.DB.DueRoutines(ctx, now)
	for i := range due {
		err = errors.Join(err, a.fire(ctx, &due[i], now))
	}
	return err
}

func (a *Agent) fire(ctx context.Context, r *store.Routine, now time.Time) error {
	last, err := a.lastRun(ctx, r)
	if err != nil {
		return err
	}
	due, fault, paused := r.NextRun, "", ""
	if count(r, last); r.Paused == "" {
		fault = a.startRun(ctx, r, last)
	}
	// A quick run may have ended and been counted by now, so the routine is read again.
	saved, err := a.updateRoutine(ctx, r.Owner, r.ID, func(r *store.Routine) error {
		if paused = r.Paused; !r.NextRun.Equal(due) {
			return nil // it was edited, or another node came first
		}
		if count(r, last); fault != "" {
			failed(r, fault)
		}
		a.reschedule(r, now)
		return nil
	})
	if err == nil {
		a.tellPaused(ctx, &saved, paused)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

// startRun starts the run that is due, unless the last has not ended. It returns what counts as a failure, if anything.
func (a *Agent) startRun(ctx context.Context, r *store.Routine, last store.Task) (fault string) {
	// The key names the time that is due, so neither a crash nor a second node can start it twice.
	key := fmt.Sprint("routine/", r.ID, "/", r.NextRun.Unix())
	if last.Key != key && last.Status == string(machine.Waiting) {
		return "its last run was still waiting for you when the next was due"
	} else if last.Phase != store.Ended {
		return ""
	}
	ask, err := routineAsk(r, permissions.Who{User: r.Owner, Token: r.Token}, nil)
	if ask.Key = key; err == nil {
		_, err = a.Submit(ctx, ask)
	}
	if err == nil || errors.Is(err, store.ErrConflict) { // a run by hand came first
		return ""
	}
	go a.Tell(ctx, r.Owner, "A routine could not start", "Open it to see more.", routinesPath)
	return "it could not start: " + err.Error()
}

const routinesPath = "/#/routines"

func (a *Agent) tellPaused(ctx context.Context, r *store.Routine, was string) {
	if was == "" && r.Paused != "" {
		go a.Tell(ctx, r.Owner, "A routine was paused", fmt.Sprintf("It failed %d times in a row.", maxFailures), routinesPath)
	}
}

// count takes account of how a run ended, once.
func count(r *store.Routine, run store.Task) {
	if run.Phase != store.Ended || run.ID <= r.Counted {
		return
	}
	switch r.Counted = run.ID; machine.Status(run.Status) {
	case machine.Succeeded:
		r.Failures, r.LastError = 0, ""
	case machine.Failed:
		failed(r, "task "+run.ID+" failed")
	}
}

func failed(r *store.Routine, why string) {
	r.Failures++
	if r.LastError = why; r.Failures >= maxFailures && r.Schedule != "" && r.Paused == "" {
		r.Paused, r.NextRun = fmt.Sprintf("it failed %d times in a row; the last time, %s", r.Failures, why), time.Time{}
	}
}

// watchRoutine updates a routine when a run ends. If a crash loses that, fire makes up for it.
func (a *Agent) watchRoutine(t *journal.Task, _ []machine.Event) {
	if t.Request.Routine == "" || t.Result == nil {
		return
	}
	ctx, paused := context.Background(), ""
	r, err := a.updateRoutine(ctx, t.Request.User, t.Request.Routine, func(r *store.Routine) error {
		paused = r.Paused
		count(r, t.Row)
		// A person who approves the same plan on changed tools should not be asked at every run.
		if p := t.Approved; p != nil && p.By != "" {
			if written, _ := journal.Marshal(p.Plan); sameJSON(written, r.Plan) {
				r.PlanHash = p.Hash
			}
		}
		return nil
	})
	if err == nil {
		a.tellPaused(ctx, &r, paused)
	} else if !errors.Is(err, store.ErrNotFound) {
		slog.Error("a routine's run was not counted", "task", t.ID, "error", err)
	}
}

// sameJSON ignores how characters are escaped.
func sameJSON(a, b []byte) bool {
	var x, y bytes.Buffer
	json.HTMLEscape(&x, a)
	json.HTMLEscape(&y, b)
	return bytes.Equal(x.Bytes(), y.Bytes())
}
