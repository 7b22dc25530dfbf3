package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/store"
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
	Erased    bool             `json:"erased,omitempty" doc:"The task was deleted, and only this is left of it"`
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

func auditOf(t *journal.Task) Audit {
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

// Audits lists a user's tasks, or everyone's for "", newest first and from below the number before. Erased ones are
// among them, so that nobody can take back the record of what they did. next is zero on the last page.
func (a *Agent) Audits(ctx context.Context, user string, before int64, limit int) (page []Audit, next int64, err error) {
	rows, err := a.DB.Tasks(ctx, store.TaskFilter{Owner: user, Before: before, Limit: limit + 1})
	if err != nil {
		return nil, 0, err
	}
	byNumber := map[int64]Audit{}
	for _, row := range rows {
		t := journal.New(a.DB, row)
		if err := t.CatchUp(ctx); err == nil {
			byNumber[row.N] = auditOf(t)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, 0, err
		}
	}
	// These are read last, so that a task which is erased meanwhile is not missed.
	erased, err := a.DB.ErasedTasks(ctx, user, before, limit+1)
	for _, e := range erased {
		var audit Audit
		err = errors.Join(err, json.Unmarshal([]byte(e.Audit), &audit))
		byNumber[e.N] = audit
	}
	numbers := slices.Sorted(maps.Keys(byNumber))
	if slices.Reverse(numbers); len(numbers) > limit {
		numbers, next = numbers[:limit], numbers[limit-1]
	}
	for _, n := range numbers {
		page = append(page, byNumber[n])
	}
	return page, next, err
}
