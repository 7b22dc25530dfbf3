package calendar

import (
	"context"

	"errand/tools"
)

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
