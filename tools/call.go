package tools

import (
	"context"
	"time"
)

// Env says for whom and where a task runs.
type Env struct {
	Task string
	User string
	// Agent is the named token or the routine that started the task, or "".
	Agent string
	// Workspace is the workspace's unique name, and Dir its folder.
	Workspace, Dir string
	Zone           *time.Location
	// WorkStart and WorkEnd bound the user's working hours, as "09:00", on WorkDays.
	WorkStart, WorkEnd string
	WorkDays           []time.Weekday
	// MaxValue is the size limit of one value, in bytes.
	MaxValue int64
	// Page is set only while a plan is reviewed: it is what the latest step so far Opens.
	Page string
}

// Call is what a tool is handed for one attempt.
type Call struct {
	*Env
	// Key is the same for every attempt of this call, also after a crash, and differs between calls.
	// Idempotent writes derive ids from it.
	Key string
	// Undoable says that the call was let through as one that undo can reverse. It must not run otherwise.
	Undoable bool
	Host
}

// Host is the gate and the journal, as one call sees them. It is safe for concurrent use.
type Host interface {
	// Visit asks before the call goes on to a host that it did not declare, as in a redirect.
	// Return its error, wrapped with %w: the task may then ask a person and run the call again.
	Visit(need Need) error
	// Allowed reports whether the rules allow something met on the way, such as a file in a search.
	Allowed(need Need) bool
	// Restricted reports whether any rule forbids the action somewhere in the workspace.
	// If none does, a tool need not ask Allowed for each of many files.
	Restricted(action string) bool
	// Print shows progress to the user. It never blocks for long, and drops text past a limit.
	Print(text string)
	// Conceal masks a secret in all that this call prints or returns.
	Conceal(secret string)
	// Question asks the task's owner and waits. The wait does not count toward the time-out.
	Question(ctx context.Context, text string) (string, error)
}
