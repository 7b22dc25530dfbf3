package agent

import (
	"sync"
	"time"
)

// One failed blocker can fail thousands of tasks. Their owner hears of a few, and then how many more there are.
const (
	maxAlerts   = 5
	alertWindow = time.Minute
)

// alertLimit bounds each user's alerts. Its zero value is ready to use.
type alertLimit struct {
	mu     sync.Mutex
	counts map[string]int // in the user's open window
}

// allow reports whether an alert may go now. If some may not, a summary gets their number when the window closes.
func (l *alertLimit) allow(user string, summary func(held int)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[string]int{}
	}
	if l.counts[user]++; l.counts[user] == 1 {
		time.AfterFunc(alertWindow, func() {
			l.mu.Lock()
			held := l.counts[user] - maxAlerts
			delete(l.counts, user)
			l.mu.Unlock()
			if held > 0 {
				summary(held)
			}
		})
	}
	return l.counts[user] <= maxAlerts
}
