package calendar

import (
	"context"

	"errand/tools"
	"errand/tools/calendar/ical"
)

// assessRead declares a read. Invitations put strangers' words in a calendar.
func (s *Service) assessRead(ctx context.Context, env *tools.Env, tool string, on On) (tools.Assessment, error) {
	a, err := s.assess(ctx, env, tool, on, false)
	a.Private, a.Outside = tools.Calendar, true
	return a, err
}

// assessEvent declares a change to an event, whose target is its uid, after CALENDAR/ for a connected one.
func (s *Service) assessEvent(ctx context.Context, env *tools.Env, tool string, which Which) (tools.Assessment, error) {
	a, err := s.assess(ctx, env, tool, which.On, true)
	if a.Targets[0] = which.uid(); which.Name() != Default {
		a.Targets[0] = which.Name() + "/" + which.uid()
	}
	if err == nil {
		_, err = clock{zone: env.Zone}.optional("occurrence", which.Occurrence, true)
	}
	return a, err
}

func (s *Service) assess(ctx context.Context, env *tools.Env, tool string, on On, write bool) (tools.Assessment, error) {
	name := on.Name()
	a := tools.Assessment{Needs: []tools.Need{{Action: tool, Resource: name}}, Targets: []string{name}}
	if name == Default {
		return a, nil
	}
	host := tools.Unknown
	if !tools.IsUnknown(name) {
		c, err := s.connected(ctx, env.User, name, write)
		if err != nil {
			return a, err
		}
		host = c.Host
	}
	// A read sends only a period, to the user's own calendar. What is written there, others may see.
	if write {
		a.Sends = []string{host}
	}
	return a, nil
}

// optional reads a time. It returns nil for one that is absent or, in an assessment, not yet known.
func (c clock) optional(argument, text string, assessing bool) (*ical.When, error) {
	if text == "" || assessing && tools.IsUnknown(text) {
		return nil, nil
	}
	when, err := c.read(argument, text)
	return &when, err
}
