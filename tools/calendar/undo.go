package calendar

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"errand/store"
	"errand/tools"
	"errand/tools/calendar/ical"
)

const (
	undoKind = "calendar"
	// maxSingly is the most events of one call that undo lists one by one. More become one resource,
	// as each image costs a sync to disk, and nobody can review a plan of thousands of steps.
	maxSingly = 25
)

// commit makes a call's edits to some of the given events, and records those for undo.
// With no edits it completes the record of an attempt that was cut short after its write.
func (s *Service) commit(ctx context.Context, call *tools.Call, on On, b book, uids []string, edits []edit) error {
	write := func() error {
		err := b.put(ctx, edits)
		if errors.Is(err, store.ErrConflict) {
			return kinded{fmt.Errorf("something else changed an event in calendar %q just now, and that change was kept: look at it and try again", on.Name()), store.ErrConflict}
		}
		return err
	}
	if call.Task == "" {
		return write()
	}
	earlier, err := s.db.ChangesOfCall(ctx, call.Task, call.Key)
	if err != nil || len(edits) == 0 && (len(earlier) == 0 || !earlier[len(earlier)-1].Pending) {
		return err
	}
	var resources []string
	if len(uids) > maxSingly {
		id := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(uids, "\x00"))))
		resources, err = []string{on.Name() + "#" + id}, s.db.SaveCalendarBatch(ctx, call.User, id, uids)
	} else {
		for _, uid := range uids {
			resources = append(resources, on.Name()+"/"+uid)
		}
	}
	if err != nil {
		return err
	}
	if err = s.log.Change(ctx, call, undoKind, resources, write); errors.Is(err, store.ErrConflict) {
		return errors.Join(err, s.log.Doubt(context.WithoutCancel(ctx), call))
	}
	return err
}

// restorer is the undo kind. A resource is CALENDAR/UID, or CALENDAR#BATCH.
type restorer struct{ *Service }

// image holds a resource's events by uid.
type image map[string]kept

type kept struct {
	Text string `json:"text"`
	// Path puts a deleted event back in the calendar that it was in.
	Path string `json:"path,omitempty"`
}

func calendarOf(resource string) On {
	return On{resource[:max(strings.IndexAny(resource, "/#"), 0)]}
}

func (r restorer) locate(ctx context.Context, call *tools.Call, resource string) (b book, uids []string, err error) {
	on := calendarOf(resource)
	if id, batch := strings.CutPrefix(resource, on.Calendar+"#"); !batch {
		uids = []string{strings.TrimPrefix(resource, on.Calendar+"/")}
	} else if uids, err = r.db.CalendarBatch(ctx, call.User, id); err != nil {
		return nil, nil, err
	}
	b, err = r.openBook(ctx, call, on)
	return b, uids, err
}

func (r restorer) Current(ctx context.Context, call *tools.Call, resource string) ([]byte, error) {
	b, uids, err := r.locate(ctx, call, resource)
	if err != nil {
		return nil, err
	}
	objects, err := b.get(ctx, uids)
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	now := image{}
	for uid, o := range objects {
		now[uid] = kept{o.Text, o.Path}
	}
	return json.Marshal(now)
}

func (r restorer) Restore(ctx context.Context, call *tools.Call, resource string, data []byte) error {
	var want image
	if err := json.Unmarshal(data, &want); err != nil && data != nil {
		return err
	}
	b, uids, err := r.locate(ctx, call, resource)
	if err != nil {
		return err
	}
	objects, err := b.get(ctx, uids)
	if err != nil {
		return err
	}
	var edits []edit
	for _, uid := range uids {
		e := edit{uid: uid, old: objects[uid]}
		if e.old.Text == want[uid].Text {
			continue
		}
		if e.old.Text == "" {
			e.old.Path = want[uid].Path
		}
		if want[uid].Text != "" {
			if e.event, err = ical.Read(want[uid].Text); err != nil {
				return err
			}
		}
		edits = append(edits, e)
	}
	return b.put(ctx, edits)
}

func (restorer) Need(resource string) tools.Need {
	return tools.Need{Action: "calendar_update", Resource: calendarOf(resource).Name()}
}

func (restorer) Describe(resource string, data []byte) string {
	var events image
	_ = json.Unmarshal(data, &events) // Restore reports a damaged one
	what := fmt.Sprintf("%d imported events", len(events))
	if on := calendarOf(resource); strings.HasPrefix(resource, on.Calendar+"/") {
		if e, err := ical.Read(events[resource[len(on.Calendar)+1:]].Text); err == nil {
			what = fmt.Sprintf("the event %q", e.Summary())
		}
	}
	if name := calendarOf(resource).Name(); name != Default {
		what += " in " + name
	}
	return what
}
