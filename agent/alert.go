package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
)

// alertDelay gives a client that has just made a task the time to start watching it.
const alertDelay = time.Second

// alert tells an owner when a task that nobody is watching fails or begins to wait for them.
func (a *Agent) alert(t *journal.Task, events []machine.Event) {
	title, decision := "", ""
	switch {
	case t.Status() == machine.Failed:
		title = "A task failed"
	case len(t.Decisions) > 0 && slices.ContainsFunc(events, func(e machine.Event) bool { return e.Decision == t.Decisions[0].ID }):
		title, decision = "A task waits for you", t.Decisions[0].ID
	}
	id, user := t.ID, t.Request.User
	watched := id
	// A call that asks a question follows the task itself, for the answer.
	asks := decision != "" && t.Decisions[0].Kind == machine.KindQuestion && t.Decisions[0].Step != ""
	// A token that cannot approve may follow its task for ever, waiting for an owner who has not heard of it.
	token := a.Gate.Policy.Accounts.View().Token(user, t.Request.Token)
	if t.Request.Unattended || asks || decision != "" && token != nil && !token.CanApprove {
		watched = "" // whoever follows just this task is no person
	}
	if title == "" || a.DB.Followed(watched, user) {
		return
	}
	// A notification leaves the server, so it holds only what the user wrote themselves.
	text := "Open it to see more."
	if t.Request.DiscoveredFrom == "" && t.Request.Routine == "" && t.Goal != "" {
		text = titleOf(t.Goal)
	}
	time.AfterFunc(alertDelay, func() {
		ctx := context.Background()
		if decision != "" {
			if now, err := journal.Load(ctx, a.DB, id); err != nil || now.Decision(decision) == nil {
				return
			}
		}
		if !a.DB.FollowedAnywhere(ctx, watched, user) {
			a.tellOfTask(ctx, user, title, text, id)
		}
	})
}

func (a *Agent) tellOfTask(ctx context.Context, user, title, text, id string) {
	summary := func(held int) {
		a.Tell(ctx, user, "More tasks need a look", fmt.Sprintf("Tasks that failed or began to wait for you, besides those you were told of: %d.", held), "/#/waiting")
	}
	if a.alerts.allow(user, summary) {
		a.Tell(ctx, user, title, text, "/#/tasks/"+id)
	}
}
