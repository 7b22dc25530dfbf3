package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"errand/store"
	"errand/tools"
)

// Kind is a sort of resource, other than a file, whose changes can be undone. An image is any
// encoding of one resource's state that is equal when the state is, and nil when there is no resource.
type Kind interface {
	// Current returns the resource's image now. The call belongs to the owner, but maybe to a later task.
	Current(ctx context.Context, call *tools.Call, resource string) ([]byte, error)
	// Restore makes the resource match an image. It may be repeated.
	Restore(ctx context.Context, call *tools.Call, resource string, image []byte) error
	// Need is what the rules must allow before the resource is restored.
	Need(resource string) tools.Need
	// Describe names the resource for a person, such as `the event "Dentist"`. The image is never nil.
	Describe(resource string, image []byte) string
}

// Register adds a kind. Call it at start, before the log is used.
func (l *Log) Register(name string, kind Kind) { l.kinds[name] = kind }

// lookTimeout bounds the look at what a write did, which goes ahead even when the call was cancelled.
const lookTimeout = 30 * time.Second

// Change runs a write to resources of a registered kind, and records their images before and after it.
// On a retry it runs write again and keeps the first before-images.
func (l *Log) Change(ctx context.Context, call *tools.Call, kind string, resources []string, write func() error) error {
	return l.Hold(ctx, func() error {
		earlier, err := l.db.ChangesOfCall(ctx, call.Task, call.Key)
		if err != nil {
			return err
		}
		changes := make([]store.Change, len(resources))
		for i, resource := range resources {
			if j := slices.IndexFunc(earlier, func(c store.Change) bool { return c.Kind == kind && c.Resource == resource }); j >= 0 {
				changes[i] = earlier[j]
				continue
			}
			now, err := l.keepCurrent(ctx, call, kind, resource)
			if err != nil {
				return err
			}
			changes[i] = store.Change{Kind: kind, Resource: resource, Prior: now, After: now, Call: call.Key, Pending: true}
		}
		if err := l.Record(ctx, call.Env, changes); err != nil {
			return err
		}
		failure := write()
		for i, c := range changes {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
			now, err := l.keepCurrent(ctx, call, kind, c.Resource)
			cancel()
			if err != nil {
				break // the rest stay pending, so undo will ask about them
			}
			changes[i].After, changes[i].Pending = now, false
		}
		return errors.Join(failure, l.save(context.WithoutCancel(ctx), call.Env, changes))
	})
}

// Doubt makes undo ask about a call's changes. It is for a call that another writer raced, whose work Change may have seen.
func (l *Log) Doubt(ctx context.Context, call *tools.Call) error {
	changes, err := l.db.ChangesOfCall(ctx, call.Task, call.Key)
	if err != nil {
		return err
	}
	for i := range changes {
		changes[i].Doubt = raced
	}
	return l.Record(ctx, call.Env, changes)
}

func (l *Log) keepCurrent(ctx context.Context, call *tools.Call, kind, resource string) (Image, error) {
	k, ok := l.kinds[kind]
	if !ok {
		return Image{}, fmt.Errorf("changes of kind %q cannot be undone here", kind)
	}
	data, err := k.Current(ctx, call, resource)
	if err != nil || data == nil {
		return Image{}, err
	}
	return l.Put(ctx, bytes.NewReader(data))
}
