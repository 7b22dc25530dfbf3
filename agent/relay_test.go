package agent

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"errand/agent/machine"
)

// watched returns a relay, and a function that lets time pass and returns all that it has sent.
func watched(t *testing.T) (*relay, func(time.Duration) string) {
	var shown strings.Builder
	r := &relay{send: func(inputs ...machine.Input) error {
		text := inputs[0].(machine.Printed).Text
		if len(text) > maxChunk || !utf8.ValidString(text) {
			t.Errorf("an event of %d bytes is too long, or cuts a character: %.40q", len(text), text)
		}
		shown.WriteString(text)
		return nil
	}}
	t.Cleanup(func() { time.Sleep(glimpseEvery) }) // for the pump to end
	return r, func(d time.Duration) string {
		time.Sleep(d)
		r.sending.Lock()
		defer r.sending.Unlock()
		return shown.String()
	}
}

func TestABurstThatGoesQuietShowsItsGapAndItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, after := watched(t)
		r.add(machine.StepOutput, "start\n")
		synctest.Wait()
		total := len("start\n")
		for i := range 100_000 {
			line := fmt.Sprintf("line %d\n", i)
			total += len(line)
			r.add(machine.StepOutput, line)
		}
		head, rest, _ := strings.Cut(after(time.Second), "\n[… ")
		skipped, tail, _ := strings.Cut(rest, " bytes not shown here]\n")
		if skipped == "" || !strings.HasPrefix(tail, "line ") || !strings.HasSuffix(tail, "line 99999\n") {
			t.Fatalf("want a gap, and whole lines up to the last; after the gap came %.40q … %q", tail, tail[max(len(tail)-40, 0):])
		}
		if want := fmt.Sprint(total - len(head) - len(tail)); skipped != want {
			t.Errorf("the gap is said to be %s bytes, and is %s", skipped, want)
		}
	})
}

func TestEndlessOutputIsBoundedAndStillShowsItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, after := watched(t)
		for range 600 {
			r.add(machine.StepOutput, strings.Repeat("€", 10_000))
			time.Sleep(100 * time.Millisecond)
		}
		r.add(machine.StepOutput, "the end")
		if shown := after(2 * glimpseEvery); len(shown) > maxPrinted+maxChunk+60*maxGlimpse || !strings.HasSuffix(shown, "the end") {
			t.Errorf("%d bytes were shown, ending in %q", len(shown), shown[len(shown)-30:])
		}
	})
}

func TestAGapShowsNoPartOfASecret(t *testing.T) {
	for _, secret := range []string{"###\n%%%", "#" + strings.Repeat("%\n", maxChunk)} {
		synctest.Test(t, func(t *testing.T) {
			r, after := watched(t)
			r.Conceal(secret)
			for text := strings.Repeat(secret+" ", 4*maxBacklog/len(secret)); text != ""; {
				n := min(len(text), 4099)
				r.add(machine.StepOutput, text[:n])
				text = text[n:]
			}
			if shown := after(time.Second); strings.ContainsAny(shown, "#%") || !strings.Contains(shown, masked) {
				t.Errorf("a secret of %d bytes was not masked: %.200q", len(secret), shown)
			}
		})
	}
}
