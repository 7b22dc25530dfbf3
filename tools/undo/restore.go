package undo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"errand/store"
	"errand/tools"
)

//go:embed restore.md
var restoreDoc string

// Errors of Steps and of the restore tool.
var (
	ErrNothing = errors.New("there is nothing to undo")
	ErrExpired = errors.New("it is too late to undo")
)

// Args are those of the restore tool. They give resources by code, as a name in a plan could be read as a reference.
type Args struct {
	Task   string   `json:"task" jsonschema:"the task to undo"`
	Kind   string   `json:"kind" jsonschema:"the kind of change, such as file"`
	Except []string `json:"except,omitempty" jsonschema:"codes of resources to leave"`
	// Over holds the state that the person was asked about. A resource that has left it is not touched.
	Over map[string]string `json:"over,omitempty" jsonschema:"restore only these, each from the given state"`
}

type restoreOut struct {
	Restored int      `json:"restored"`
	Kept     []string `json:"kept,omitempty" jsonschema:"folders that hold newer files"`
}

func code(v any) string { return digest(fmt.Append(nil, v))[:16] }

// Tool returns the restore tool.
func (l *Log) Tool() *tools.Tool {
	return tools.Define(tools.Spec[Args, restoreOut]{
		Info:   tools.Info{Name: "restore", Version: 1, Description: restoreDoc, Effect: tools.Idempotent, Slow: true},
		Assess: l.assess, Run: l.restore,
	})
}

// undoable returns the lasting changes of one of the user's tasks.
func (l *Log) undoable(ctx context.Context, env *tools.Env, task string) ([]store.Change, error) {
	set, err := l.db.ChangeSet(ctx, task)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && set.Owner != env.User:
		return nil, fmt.Errorf("%w: no task %s of yours changed a file, calendar or memory", ErrNothing, task)
	case err != nil:
		return nil, err
	case set.Expired:
		return nil, fmt.Errorf("%w task %s: the copies that it saved on %s have expired", ErrExpired, task, set.Updated.In(env.Zone).Format("2 January 2006"))
	case set.Dir != env.Dir:
		return nil, fmt.Errorf("%w here: task %s ran in another workspace, at %s; undo it there", ErrNothing, task, set.Dir)
	}
	changes, err := l.db.Changes(ctx, task)
	return slices.DeleteFunc(changes, func(c store.Change) bool {
		// A socket or a pipe belongs to the program that made it.
		return !c.Pending && c.Before == c.After || c.Before.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	}), err
}

func (l *Log) chosen(ctx context.Context, env *tools.Env, in Args) ([]store.Change, error) {
	if _, ok := l.kinds[in.Kind]; !ok && in.Kind != store.FileKind {
		return nil, fmt.Errorf("there are no changes of kind %q; try %q", in.Kind, store.FileKind)
	}
	changes, err := l.undoable(ctx, env, in.Task)
	except := slices.Sorted(slices.Values(in.Except))
	return slices.DeleteFunc(changes, func(c store.Change) bool {
		id := code(c.Resource)
		_, left := slices.BinarySearch(except, id)
		return c.Kind != in.Kind || left || in.Over != nil && in.Over[id] == ""
	}), err
}

func (l *Log) assess(ctx context.Context, env *tools.Env, in Args) (tools.Assessment, error) {
	a := tools.Assessment{Needs: []tools.Need{{Action: "restore", Resource: "."}}}
	if tools.IsUnknown(fmt.Sprint(in)) {
		return a, errors.New("the arguments of restore cannot hold references")
	}
	changes, err := l.chosen(ctx, env, in)
	for _, c := range changes {
		need := tools.Need{Action: "file_write", Resource: c.Resource}
		if c.Kind != store.FileKind {
			need = l.kinds[c.Kind].Need(c.Resource)
		}
		if a.Targets = append(a.Targets, c.Resource); need != a.Needs[len(a.Needs)-1] {
			a.Needs = append(a.Needs, need)
		}
	}
	return a, err
}

func (l *Log) restore(ctx context.Context, call *tools.Call, in Args) (out restoreOut, err error) {
	changes, err := l.chosen(ctx, call.Env, in)
	if err != nil {
		return out, err
	}
	if in.Kind == store.FileKind {
		return l.restoreFiles(ctx, call, in, changes)
	}
	var problems []error
	for _, c := range changes {
		// One at a time, so that the look comes just before the write.
		list, err := l.survey(ctx, call, []store.Change{c})
		if err == nil && !list[0].undone {
			if !list[0].permitted(in) {
				problems = append(problems, leftAlone(l.describe(list[0]), list[0]))
				continue
			}
			err = l.Change(ctx, call, c.Kind, []string{c.Resource}, func() error {
				image, err := l.read(c.Before.Hash)
				if err != nil {
					return err
				}
				return l.kinds[c.Kind].Restore(ctx, call, c.Resource, image)
			})
		}
		if err != nil {
			return out, err
		}
		out.Restored++
	}
	return out, summarize(problems)
}

func summarize(problems []error) error {
	const shown = 5
	if n := len(problems); n > shown {
		problems = append(problems[:shown], fmt.Errorf("and %d more", n-shown))
	}
	return errors.Join(problems...)
}
