package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"errand/tools"
	"errand/tools/calendar/ical"
	"errand/tools/files"
)

//go:embed import.md
var importDoc string

// MaxFile is the size limit of an .ics file.
const MaxFile = 64 << 20

type fileIn struct {
	Path string `json:"path"`
	On
}

// Imported counts events. A series is one.
type Imported struct {
	Imported int `json:"imported" jsonschema:"events in the file; none is added twice"`
	Added    int `json:"added"`
	Updated  int `json:"updated"`
	Ignored  int `json:"ignored" jsonschema:"to-dos and other entries that are not events"`
}

func (s *Service) importTool() *tools.Tool {
	return tools.Define(tools.Spec[fileIn, Imported]{
		Info: tools.Info{Name: "calendar_import", Version: 1, Description: importDoc, Effect: tools.Idempotent},
		Assess: func(ctx context.Context, env *tools.Env, in fileIn) (tools.Assessment, error) {
			a, err := s.assess(ctx, env, "calendar_import", in.On, true)
			path, errPath := files.Path(env, in.Path)
			a.Needs, a.Targets = append(a.Needs, tools.Need{Action: files.ReadAction, Resource: path}), append(a.Targets, path)
			if len(a.Sends) > 0 {
				a.Carries = tools.Files
			}
			return a, cmp.Or(err, errPath)
		},
		Run: func(ctx context.Context, call *tools.Call, in fileIn) (Imported, error) {
			f, err := files.Open(call.Env, in.Path)
			if err != nil {
				return Imported{}, err
			}
			defer f.Close()
			out, err := s.Import(ctx, call, in.On, f)
			if err != nil {
				err = fmt.Errorf("%s: %w", in.Path, err)
			}
			return out, err
		},
	})
}

// Import adds a file's events, and revises those that are there already. A file with an unreadable event is refused whole.
func (s *Service) Import(ctx context.Context, call *tools.Call, on On, r io.Reader) (out Imported, err error) {
	file, err := readFile(r)
	if err != nil {
		return out, invalid(err)
	}
	b, err := s.openBook(ctx, call, on)
	if err != nil {
		return out, err
	}
	uids := make([]string, len(file.Events))
	for i, e := range file.Events {
		uids[i] = e.UID
	}
	present, err := b.get(ctx, uids)
	if err != nil {
		return out, err
	}
	var edits []edit
	for _, e := range file.Events {
		old, known := present[e.UID]
		if !known {
			out.Added++
		} else if ours, err := ical.Read(old.Text); err != nil {
			return out, invalid(fmt.Errorf("the calendar's own copy of %s cannot be read: %w", e.UID, err))
		} else if e = ours.Merge(e); e == ours {
			continue
		}
		edits = append(edits, edit{e.UID, old, e})
	}
	out.Imported, out.Updated, out.Ignored = len(uids), len(edits)-out.Added, file.Others
	return out, s.commit(ctx, call, on, b, uids, edits)
}

func readFile(r io.Reader) (file ical.File, err error) {
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(r, MaxFile+1)); err != nil {
		return file, err
	}
	if text.Len() > MaxFile {
		return file, fmt.Errorf("the file is over the limit of %d MB: export it in parts", MaxFile>>20)
	}
	if file, err = ical.Split(text.String()); err == nil && len(file.Unreadable) > 0 {
		err = fmt.Errorf("nothing was imported, because of %s", strings.Join(faults(file), "; "))
	}
	return file, err
}
