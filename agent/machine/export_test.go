package machine

import "time"

// Folded is the part of the state that follows from the journal.
func (s State) Folded() State {
	s.seen, s.asking = time.Time{}, false
	return s
}
