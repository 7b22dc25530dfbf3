package undo

import (
	"cmp"
	"context"
	"fmt"

	"errand/store"
	"errand/tools"
)

// standing is a change beside the present state of its resource.
type standing struct {
	store.Change
	now    Image
	undone bool
}

// objection says why restoring needs a person's word, or is empty.
func (s standing) objection() string {
	switch {
	case s.now == s.After:
		return s.Doubt
	case s.Pending:
		return "the write was cut short, so this may be another's change"
	case !s.now.Exists():
		return "it was deleted afterwards"
	}
	return "it changed afterwards"
}

func (s standing) permitted(in Args) bool {
	return s.objection() == "" || in.Over[code(s.Resource)] == code(s.now)
}

func (l *Log) survey(ctx context.Context, call *tools.Call, changes []store.Change) ([]standing, error) {
	folder, err := l.Folder(call.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	list := make([]standing, len(changes))
	for i, c := range changes {
		s := standing{Change: c}
		if c.Kind == store.FileKind {
			s.now, err = folder.Look(ctx, c.Resource, c.After)
		} else {
			err = l.Hold(ctx, func() (err error) {
				s.now, err = l.keepCurrent(ctx, call, c.Kind, c.Resource)
				return err
			})
		}
		same := s.now
		if err == nil && byStamp(c.Before) != byStamp(c.After) {
			same, err = folder.Look(ctx, c.Resource, c.Before)
		}
		if err == nil && same != c.Before && byStamp(c.Before) && l.has(c.Before) {
			same, err = folder.Look(ctx, c.Resource, Image{}) // made again from a copy, it has a new stamp
		}
		if err != nil {
			return nil, err
		}
		s.undone = same == c.Before || l.copyOf(same, c.Before)
		list[i] = s
	}
	return list, nil
}

func leftAlone(name string, s standing) error {
	return fmt.Errorf("%s was left as it is: %s; undo again to decide on it", name, s.objection())
}

func (l *Log) describe(s standing) string {
	if s.Kind != store.FileKind {
		if image, _ := l.read(cmp.Or(s.Before.Hash, s.After.Hash, s.now.Hash)); image != nil {
			return l.kinds[s.Kind].Describe(s.Resource, image)
		}
	}
	return s.Resource
}
