package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/tools"
	"errand/tools/calendar/ical"
	"errand/tools/files"
)

//go:embed export.md
var exportDoc string

type exportOut struct {
	files.Written
	Exported int `json:"exported"`
}

func (s *Service) exportTool() *tools.Tool {
	return tools.Define(tools.Spec[fileIn, exportOut]{
		Info: tools.Info{Name: "calendar_export", Version: 1, Description: exportDoc, Effect: tools.Idempotent},
		Assess: func(ctx context.Context, env *tools.Env, in fileIn) (tools.Assessment, error) {
			read, errRead := s.assess(ctx, env, "calendar_export", in.On, false)
			a, err := files.AssessWrite(env, in.Path)
			// An export shows all that a list does, so a rule against that holds here too.
			a.Needs = append(a.Needs, read.Needs[0], tools.Need{Action: "calendar_list", Resource: in.Name()})
			a.Targets = append(a.Targets, read.Targets...)
			return a, cmp.Or(errRead, err)
		},
		Run: func(ctx context.Context, call *tools.Call, in fileIn) (exportOut, error) {
			text, events, err := s.Export(ctx, call, in.On)
			if err != nil {
				return exportOut{}, err
			}
			written, err := s.files.Write(ctx, call, in.Path, []byte(text))
			return exportOut{written, events}, err
		},
	})
}

// Export returns a whole calendar as an .ics file, and the number of its events.
func (s *Service) Export(ctx context.Context, call *tools.Call, on On) (text string, events int, err error) {
	calendar, err := s.open(ctx, call, on, false)
	if err != nil {
		return "", 0, err
	}
	file, err := calendar.between(ctx, time.Time{}, ical.Forever)
	if err != nil {
		return "", 0, err
	}
	if len(file.Unreadable) > 0 {
		return "", 0, invalid(fmt.Errorf("the export would be incomplete, because of %s", strings.Join(faults(file), "; ")))
	}
	slices.SortFunc(file.Events, func(a, b *ical.Event) int { return strings.Compare(a.UID, b.UID) })
	return ical.Join(file.Events), len(file.Events), nil
}
