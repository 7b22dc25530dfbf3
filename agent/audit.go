package agent

import (
	"cmp"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
)

// Audit says who approved and ran what in one task. It holds no goal, argument or output.
type Audit struct {
	Task      string           `json:"task"`
	User      string           `json:"user"`
	Token     string           `json:"token,omitempty"`
	Routine   string           `json:"routine,omitempty"`
	Workspace string           `json:"workspace"`
	Created   time.Time        `json:"created"`
	Status    machine.Status   `json:"status"`
	Answers   []machine.Answer `json:"answers" nullable:"false"`
	Calls     []AuditedCall    `json:"calls" nullable:"false"`
}

// AuditedCall is a call with the rules' verdicts on it.
type AuditedCall struct {
	machine.Ref
	Tool     string            `json:"tool"`
	Status   machine.Status    `json:"status"`
	Started  time.Time         `json:"started,omitzero"`
	Verdicts []machine.Verdict `json:"verdicts"`
}

// AuditOf describes a task to an admin.
func AuditOf(t *journal.Task) Audit {
	r := &t.Request
	audit := Audit{
		Task: t.ID, User: r.User, Token: r.Token, Routine: r.Routine, Workspace: r.Workspace, Created: t.Created, Status: t.Status(),
		Answers: append([]machine.Answer{}, t.Answers...), Calls: []AuditedCall{},
	}
	calls := allCalls(t)
	slices.SortStableFunc(calls, func(a, b *machine.Call) int { return cmp.Compare(a.Seen, b.Seen) })
	for _, c := range calls {
		if len(c.Verdicts) > 0 {
			audit.Calls = append(audit.Calls, AuditedCall{c.Ref, c.Tool, c.Status, c.Started, c.Verdicts})
		}
	}
	return audit
}
