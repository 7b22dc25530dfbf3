package agent

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodOfAlertsIsSummedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limit alertLimit
		summaries, sent := make(chan int, 9), 0
		allow := func(user string) bool { return limit.allow(user, func(held int) { summaries <- held }) }
		for range 100 {
			if allow("ann") {
				sent++
			}
		}
		if sent != maxAlerts || !allow("bob") {
			t.Errorf("ann was sent %d, or bob none", sent)
		}
		time.Sleep(alertWindow)
		synctest.Wait()
		if len(summaries) != 1 || <-summaries != 100-maxAlerts || !allow("ann") {
			t.Error("the window did not close with one summary of the rest")
		}
	})
}
