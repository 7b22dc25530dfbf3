package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"errand/agent/machine"
	"errand/agent/plan"
	"errand/store"
)

// maxDecoded bounds the outputs that one task keeps decoded, in bytes of JSON.
const maxDecoded = 64 << 20

// ErrUnknownOutput is wrapped for a step that a person marked as done.
var ErrUnknownOutput = errors.New("a person marked it as done, so it has no output; default(x, fallback) can stand in for it")

// Task is a task's state together with the values that it refers to. It is not safe for concurrent use.
type Task struct {
	machine.State
	Row store.Task
	// Blobs have not been committed yet.
	Blobs Blobs

	db       *store.DB
	decoded  map[decodedKey]any
	size     int
	previous *Task
}

type decodedKey struct {
	step  *machine.Step
	items bool
}

// New returns a task with no events folded. A row that has a number can be caught up.
func New(db *store.DB, row store.Task) *Task {
	return &Task{Row: row, Blobs: Blobs{}, db: db, decoded: map[decodedKey]any{}}
}

// Load folds a stored task.
func Load(ctx context.Context, db *store.DB, id string) (*Task, error) {
	row, err := db.Task(ctx, id)
	if err != nil {
		return nil, err
	}
	t := New(db, row)
	return t, t.CatchUp(ctx)
}

// CatchUp folds the events that were committed after the last one folded.
func (t *Task) CatchUp(ctx context.Context) error {
	entries, err := t.db.Journal(ctx, t.Row.N, t.Seq+1)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		for line := range bytes.Lines(entry.Events) {
			if machine.Passing(string(Type(line))) {
				continue
			}
			e, err := t.Decode(ctx, line)
			if err != nil {
				return fmt.Errorf("task %s: %w", t.Row.ID, err)
			}
			t.Apply(e)
		}
		t.Seq = entry.End()
	}
	if t.ID != t.Row.ID { // it was deleted after its row was read
		return fmt.Errorf("task %s: %w", t.Row.ID, store.ErrNotFound)
	}
	return nil
}

// Decode reads one of the task's lines.
func (t *Task) Decode(ctx context.Context, line []byte) (*machine.Event, error) {
	return Decode(line, func(hash string) ([]byte, error) { return t.db.Blob(ctx, t.Row.N, hash) })
}

// Whole returns all of a value's JSON.
func (t *Task) Whole(ctx context.Context, v machine.Value) ([]byte, error) {
	if v.Hash == "" {
		return v.JSON, nil
	}
	if data, ok := t.Blobs[v.Hash]; ok {
		return data, nil
	}
	return t.db.Blob(ctx, t.Row.N, v.Hash)
}

func (t *Task) decode(ctx context.Context, v machine.Value) (any, error) {
	data, err := t.Whole(ctx, v)
	if err != nil {
		return nil, err
	}
	t.size += len(data)
	return plan.DecodeValue(data)
}

func (t *Task) remember(key decodedKey, decode func() (any, error)) (any, error) {
	if v, ok := t.decoded[key]; ok {
		return v, nil
	}
	if t.size > maxDecoded {
		clear(t.decoded)
		t.size = 0
	}
	v, err := decode()
	if err == nil {
		t.decoded[key] = v
	}
	return v, err
}

// Items returns the list that a for_each goes through.
func (t *Task) Items(ctx context.Context, st *machine.Step) ([]any, error) {
	v, err := t.remember(decodedKey{st, true}, func() (any, error) { return t.decode(ctx, st.Items) })
	items, _ := v.([]any)
	return items, err
}

// Output returns a step's output as references see it. If it has none, the error wraps plan.ErrSkipped.
func (t *Task) Output(ctx context.Context, id string) (any, error) {
	st := t.Step(id)
	switch {
	case st == nil || !st.Stays() || st.Status == machine.Skipped:
		return nil, fmt.Errorf("step %s has no output: %w", id, plan.ErrSkipped)
	case !st.Expanded && st.Calls[0].Output.JSON == nil:
		return nil, fmt.Errorf("step %s: %w", id, unknownOutput{})
	}
	return t.remember(decodedKey{st, false}, func() (any, error) {
		if !st.Expanded {
			return t.decode(ctx, st.Calls[0].Output)
		}
		return t.gather(ctx, st)
	})
}

// unknownOutput can be covered by default(), like a skipped step, but otherwise fails its reader.
type unknownOutput struct{}

func (unknownOutput) Error() string   { return ErrUnknownOutput.Error() }
func (unknownOutput) Unwrap() []error { return []error{ErrUnknownOutput, plan.ErrSkipped} }

// gather lists the outputs of the items that succeeded, each with its item.
func (t *Task) gather(ctx context.Context, st *machine.Step) (any, error) {
	items, err := t.Items(ctx, st)
	if err != nil {
		return nil, err
	}
	outputs := []any{}
	for i, c := range st.Calls {
		if c.Status != machine.Succeeded {
			continue
		}
		fields := map[string]any{}
		if c.Output.JSON != nil {
			v, err := t.decode(ctx, c.Output)
			if err != nil {
				return nil, err
			}
			var ok bool
			if fields, ok = v.(map[string]any); !ok {
				fields = map[string]any{"value": v}
			}
		}
		fields["item"] = items[i]
		outputs = append(outputs, fields)
	}
	return outputs, nil
}

// Now is the time that references see: fixed when the task starts, in the user's zone.
func (t *Task) Now(zone *time.Location) time.Time { return t.Began.In(zone).Truncate(time.Second) }

// Ran reports whether the task has run a plan, which a later one in its conversation can then call previous.
func (t *Task) Ran() bool { return t.Approved != nil && t.Approved.Plan.Schedule == "" }

// Previous returns the task that a plan's previous refers to.
func (t *Task) Previous(ctx context.Context, id string) (_ *Task, err error) {
	if t.previous == nil || t.previous.ID != id || t.previous.Result == nil {
		if t.previous, err = Load(ctx, t.db, id); err != nil {
			t.previous = nil
		}
	}
	return t.previous, err
}

// Forget drops a state that has run ahead of the journal, because its commit failed.
func (t *Task) Forget() { *t = *New(t.db, t.Row) }

// Refold reads the task afresh.
func (t *Task) Refold(ctx context.Context) error {
	fresh := New(t.db, t.Row)
	err := fresh.Renew(ctx)
	if err == nil {
		*t = *fresh
	}
	return err
}

// Renew is CatchUp for a task that another process may be changing. The row is read last:
// one that is newer than the fold only makes the next commit try again, but an older one would be stored.
func (t *Task) Renew(ctx context.Context) error {
	if err := t.CatchUp(ctx); err != nil {
		return err
	}
	row, err := t.db.Task(ctx, t.Row.ID)
	if err == nil {
		t.Row = row
	}
	return err
}
