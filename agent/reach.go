package agent

import (
	"context"
	"fmt"

	"errand/agent/journal"
	"errand/store"
)

type confinedKey struct{}

// Confine returns a context for a token that has less than its owner. In it the owner's other tasks are not found:
// their outputs may hold what the token's rules deny it, and their decisions would lend it the owner's rights.
func Confine(ctx context.Context, token string) context.Context {
	return context.WithValue(ctx, confinedKey{}, token)
}

// Confined returns the token that ctx is confined to, or "".
func Confined(ctx context.Context) string {
	token, _ := ctx.Value(confinedKey{}).(string)
	return token
}

// Reaches reports whether ctx may use what was made with a token of this name, or with none.
func Reaches(ctx context.Context, token string) bool {
	return Confined(ctx) == "" || Confined(ctx) == token
}

// Own returns the row of one of the user's tasks. Another's is not found.
func (a *Agent) Own(ctx context.Context, user, id string) (store.Task, error) {
	row, err := a.DB.Task(ctx, id)
	if err == nil && (row.Owner != user || !Reaches(ctx, row.Token)) {
		return store.Task{}, fmt.Errorf("task %s: %w", id, store.ErrNotFound)
	}
	return row, err
}

// Visible is Own, but also finds the claimable tasks of the user's workspaces.
func (a *Agent) Visible(ctx context.Context, user, id string) (store.Task, error) {
	row, err := a.DB.Task(ctx, id)
	if err != nil || row.Owner == user && Reaches(ctx, row.Token) {
		return row, err
	}
	if _, err := a.Gate.Policy.Accounts.View().Resolve(user, row.Workspace); err != nil || !row.Claimable {
		return store.Task{}, fmt.Errorf("task %s: %w", id, store.ErrNotFound)
	}
	return row, nil
}

// Open folds a task that the user may see.
func (a *Agent) Open(ctx context.Context, user, id string) (*journal.Task, error) {
	row, err := a.Visible(ctx, user, id)
	if err != nil {
		return nil, err
	}
	t := journal.New(a.DB, row)
	return t, t.CatchUp(ctx)
}

// openOwn is Open for one of the user's own tasks.
func (a *Agent) openOwn(ctx context.Context, user, id string) (*journal.Task, error) {
	row, err := a.Own(ctx, user, id)
	if err != nil {
		return nil, err
	}
	t := journal.New(a.DB, row)
	return t, t.CatchUp(ctx)
}

// Conversation returns the latest task of one of the user's conversations. A confined token can neither join
// another's nor go on after another has spoken, so if the latest is its own, all are.
func (a *Agent) Conversation(ctx context.Context, user, id string) (store.Task, error) {
	row, err := a.DB.Conversation(ctx, user, id)
	if err == nil && !Reaches(ctx, row.Token) {
		return store.Task{}, fmt.Errorf("conversation %s: %w", id, store.ErrNotFound)
	}
	return row, err
}

func (a *Agent) isViewer(name string) bool {
	user := a.Gate.Policy.Accounts.View().User(name)
	return user == nil || user.Role == store.Viewer
}
