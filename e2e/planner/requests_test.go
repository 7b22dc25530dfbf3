package planner

import (
	"testing"

	"errand/agent/machine"
	"errand/e2e/planner/scene"
)

func TestEverydayRequestsWithRealTools(t *testing.T) {
	t.Parallel()
	for i, c := range []struct{ told, absent string }{
		{"location: Ghent", "Fennel is rated"},
		{"nas (sftp server", "PRIVATE KEY"},
		{"file_search(", "modern.py"},
	} {
		s := scene.Requests[i]
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			w, m := s.Rehearse(t)
			task := w.Finish(object{"goal": s.Goal}).Is(machine.Succeeded)
			if !s.Met(w, task) {
				t.Errorf("the request was not met: %s", task)
			}
			requests := m.Requests()
			if len(requests) != 3 {
				t.Errorf("it took %d model calls", len(requests))
			}
			holds(t, requests[0].Text(), c.told)
			for _, request := range requests {
				lacks(t, request.Text(), c.absent)
			}
		})
	}
}
