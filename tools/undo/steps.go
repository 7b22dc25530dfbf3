package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/tools"
)

// maxQuestions bounds the steps, of each kind, that ask about one resource. The rest share one question.
const maxQuestions = 20

// Step is a call of the restore tool in an undo plan.
type Step struct {
	Title   string
	Args    Args
	Confirm bool
}

// Steps returns the plan that undoes an ended task, in the order in which it must run. A step that fails
// or is refused does not spoil the later ones. The errors wrap ErrNothing and ErrExpired.
func (l *Log) Steps(ctx context.Context, env *tools.Env, task string) ([]Step, error) {
	if err := l.Recover(ctx, env.Dir); err != nil {
		return nil, err
	}
	changes, err := l.undoable(ctx, env, task)
	if err != nil {
		return nil, err
	}
	list, err := l.survey(ctx, &tools.Call{Env: env, Host: nobody{}}, changes)
	if err != nil {
		return nil, err
	}
	byKind := map[string][]standing{}
	for _, s := range list {
		byKind[s.Kind] = append(byKind[s.Kind], s)
	}
	var steps []Step
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		steps = append(steps, l.stepsOf(Args{Task: task, Kind: kind}, byKind[kind])...)
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%w: all is as it was before task %s", ErrNothing, task)
	}
	return steps, nil
}

// stepsOf asks its questions first, so that the last step finds emptied the folders that it removes.
func (l *Log) stepsOf(base Args, list []standing) (steps []Step) {
	uncopied := map[string]bool{}
	for _, s := range list {
		if byStamp(s.Before) && !l.has(s.Before) {
			uncopied[s.Before.Hash] = true
		}
	}
	var plain, doubtful []standing
	rest := base
	for _, s := range list {
		if !s.undone && s.objection() == "" {
			plain = append(plain, s)
			continue
		}
		rest.Except = append(rest.Except, code(s.Resource))
		// Never offer to delete a moved file whose old place cannot be filled again.
		if !s.undone && (!uncopied[s.After.Hash] || s.now == s.After) {
			doubtful = append(doubtful, s)
		}
	}
	slices.Reverse(doubtful) // what a folder holds comes before the folder
	for len(doubtful) > 0 {
		group, why := doubtful[:1], doubtful[0].objection()
		if len(steps) == maxQuestions && len(doubtful) > 1 {
			group, why = doubtful, "they changed afterwards, or while something else was writing"
		}
		step := Step{Title: l.title(group) + ", although " + why, Args: base, Confirm: true}
		step.Args.Over = map[string]string{}
		for _, s := range group {
			step.Args.Over[code(s.Resource)] = code(s.now)
		}
		steps, doubtful = append(steps, step), doubtful[len(group):]
	}
	if len(plain) > 0 {
		steps = append(steps, Step{Title: l.title(plain), Args: rest})
	}
	return steps
}

func (l *Log) title(list []standing) string {
	const named = 3
	var parts []string
	for _, verb := range []string{"restore", "remove"} {
		var names []string
		n := 0
		for _, s := range list {
			if s.Before.Exists() == (verb == "restore") {
				if n++; n <= named {
					names = append(names, l.describe(s))
				}
			}
		}
		if part := verb + " " + strings.Join(names, ", "); n > named {
			parts = append(parts, fmt.Sprintf("%s and %d more", part, n-named))
		} else if n > 0 {
			parts = append(parts, part)
		}
	}
	return "R" + strings.Join(parts, "; ")[1:]
}

// nobody is the host while a plan is drawn up. The gate comes later, when its steps run.
type nobody struct{}

var errNoTask = errors.New("no task is running")

func (nobody) Visit(tools.Need) error                           { return errNoTask }
func (nobody) Allowed(tools.Need) bool                          { return false }
func (nobody) Restricted(string) bool                           { return true }
func (nobody) Print(string)                                     {}
func (nobody) Conceal(string)                                   {}
func (nobody) Question(context.Context, string) (string, error) { return "", errNoTask }
