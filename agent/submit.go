package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/permissions"
	"errand/permissions/accounts"
	"errand/store"
	"errand/tools"
)

const (
	// LowestPriority is the largest number that a priority can be. 1 is the highest.
	LowestPriority  = 9
	defaultPriority = 3
	maxBlockers     = 100
	// The store bounds how many tasks one task leads to.
	maxDepth = 5
	maxTitle = 80
)

// Ask is a request for a task. Its caller has made sure that Who may send Approve.
type Ask struct {
	// Request gives the optional parts. Its user and token come from Who, and its limits can only lower the server's.
	machine.Request
	Who permissions.Who
	// ID is given by a caller that follows the task from its first event.
	ID   string
	Goal string
	Plan *plan.Plan
	// Key makes the request idempotent. Used again, it must come with the same KeyHash.
	Key, KeyHash string
	// approved is the only plan hash that Approve covers, if it is set.
	approved string
}

// Submit makes a task and returns its id. A plan that is at fault gives plan.Problems.
func (a *Agent) Submit(ctx context.Context, ask Ask) (string, error) {
	if ask.Key != "" {
		if id, err := a.repeated(ctx, ask); !errors.Is(err, store.ErrNotFound) {
			return id, err
		}
	}
	ask.ID = cmp.Or(ask.ID, NewID())
	t, err := a.draft(ask)
	if err == nil {
		err = a.checkAsk(ctx, t, &ask)
	}
	if err != nil {
		return "", err
	}
	create := machine.Create{ID: ask.ID, Goal: ask.Goal}
	title := ask.Goal
	if ask.Plan != nil {
		if create.Proposal, err = a.review(ctx, t, ask.Plan, machine.Supplied); err != nil {
			return "", err
		}
		if ask.approved != "" && ask.approved != create.Proposal.Hash {
			t.Request.Approve = machine.ApproveNone
		}
		title = cmp.Or(title, ask.Plan.Summary, "A plan")
	}
	create.Request = t.Request
	row := &t.Row
	row.Title, row.Goal = titleOf(title), journal.Clip(title, maxSearched)
	row.Claimable, row.Parent, row.Routine, row.Key, row.KeyHash = ask.Claimable, ask.DiscoveredFrom, ask.Routine, ask.Key, ask.KeyHash
	if err = a.Runner.Create(ctx, t, create); errors.Is(err, store.ErrRepeated) {
		return a.repeated(ctx, ask)
	}
	return ask.ID, err
}

func (a *Agent) repeated(ctx context.Context, ask Ask) (string, error) {
	row, err := a.DB.TaskByKey(ctx, ask.Who.User, ask.Key)
	if err == nil && !Reaches(ctx, row.Token) {
		return "", invalid("this Idempotency-Key was used with another token; choose a new one")
	} else if err == nil && row.KeyHash != ask.KeyHash {
		return "", invalid("this Idempotency-Key was used for another request, which made task %s", row.ID)
	}
	return row.ID, err
}

func titleOf(text string) string {
	words := []rune(strings.Join(strings.Fields(text[:min(len(text), 8*maxTitle)]), " "))
	if len(words) > maxTitle {
		return string(words[:maxTitle]) + "…"
	}
	return string(words)
}

// draft returns a task that has a request but no events yet, which is enough for the gate to review a plan.
func (a *Agent) draft(ask Ask) (*journal.Task, error) {
	view := a.Gate.Policy.Accounts.View()
	workspace, err := view.Resolve(ask.Who.User, cmp.Or(ask.Workspace, accounts.Own))
	if err != nil {
		return nil, err
	}
	r := ask.Request
	r.User, r.Token, r.Workspace = ask.Who.User, ask.Who.Token, workspace.Name
	r.Conversation, r.Priority, r.Zone = cmp.Or(r.Conversation, ask.ID), cmp.Or(r.Priority, defaultPriority), cmp.Or(r.Zone, view.User(r.User).Zone.String())
	r.Limits = machine.Limits{
		Tokens: min(cmp.Or(r.Limits.Tokens, a.Limits.Tokens), a.Limits.Tokens), Time: min(cmp.Or(r.Limits.Time, a.Limits.Time), a.Limits.Time),
		Revisions: a.Limits.Revisions, Value: a.Limits.Value,
	}
	t := journal.New(a.DB, store.Task{ID: ask.ID, Owner: r.User, Token: r.Token, Workspace: r.Workspace, Conversation: r.Conversation, Created: time.Now()})
	t.ID, t.Request = ask.ID, r
	return t, nil
}

func (a *Agent) checkAsk(ctx context.Context, t *journal.Task, ask *Ask) error {
	switch {
	case strings.TrimSpace(ask.Goal) == "" && ask.Plan == nil:
		return invalid("a task needs a goal or a plan")
	case ask.Claimable && ask.Plan != nil:
		return invalid("a claimable task is done by an outside agent, so it takes a goal and no plan")
	case ask.Claimable && a.isViewer(ask.Who.User):
		return forbidden("a viewer cannot add to a workspace's pool")
	}
	if ask.Model != "" {
		if _, err := a.Models.Client(ask.Model, false); err != nil {
			return invalid("%v", err)
		}
	}
	if ask.Conversation != "" && Confined(ctx) != "" {
		// Whether a conversation must exist already is for the store to say.
		switch last, err := a.DB.Conversation(ctx, ask.Who.User, ask.Conversation); {
		case err == nil && !Reaches(ctx, last.Token):
			return fmt.Errorf("conversation %s: %w", ask.Conversation, store.ErrNotFound)
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return err
		}
	}
	if len(ask.BlockedBy) == 0 {
		t.Request.BlockedBy = nil
	}
	if err := a.checkBlockers(ctx, ask.Who.User, ask.BlockedBy); err != nil {
		return err
	}
	if ask.DiscoveredFrom != "" {
		if err := a.checkParent(ctx, t); err != nil {
			return err
		}
	}
	return a.checkAttachments(t)
}

func (a *Agent) checkBlockers(ctx context.Context, user string, ids []string) error {
	if len(ids) > maxBlockers {
		return invalid("blocked_by names %d tasks, past the limit of %d", len(ids), maxBlockers)
	}
	for _, id := range ids {
		if _, err := a.Visible(ctx, user, id); errors.Is(err, store.ErrNotFound) {
			return invalid("blocked_by names %q, but you have no such task", id)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) checkParent(ctx context.Context, t *journal.Task) error {
	r := &t.Request
	parent, err := a.Open(ctx, r.User, r.DiscoveredFrom)
	if errors.Is(err, store.ErrNotFound) {
		return invalid("discovered_from names %q, but you have no such task", r.DiscoveredFrom)
	} else if err != nil {
		return err
	}
	r.Private, r.Outside = machine.Union(r.Private, parent.Private), r.Outside || parent.Outside
	if r.Depth = parent.Request.Depth + 1; r.Depth > maxDepth {
		return invalid("this task would be %d tasks away from one that a person asked for, past the limit of %d", r.Depth, maxDepth)
	}
	return nil
}

func (a *Agent) checkAttachments(t *journal.Task) error {
	if len(t.Request.Attachments) == 0 {
		return nil
	}
	// The planner is told their names, which are as private, and as foreign, as in a listing.
	t.Request.Private, t.Request.Outside = machine.Union(t.Request.Private, []string{tools.Files}), true
	root, err := os.OpenRoot(a.Gate.Policy.Accounts.View().Workspace(t.Request.Workspace).Dir)
	if err != nil {
		return fmt.Errorf("open the workspace: %w", err)
	}
	defer root.Close()
	for _, name := range t.Request.Attachments {
		if _, err := root.Stat(name); err != nil {
			return invalid("the attachment %q is not in the workspace; upload it first, and give its path there", name)
		}
	}
	return nil
}

// Check reviews a plan as Submit would, and makes no task.
func (a *Agent) Check(ctx context.Context, ask Ask) (*machine.Proposal, error) {
	t, err := a.draft(ask)
	if err != nil {
		return nil, err
	}
	return a.review(ctx, t, ask.Plan, machine.Supplied)
}
