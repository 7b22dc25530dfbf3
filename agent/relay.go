package agent

import (
	"bytes"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"errand/agent/machine"
)

const (
	relayEvery = 50 * time.Millisecond // at most 20 events a second
	maxChunk   = 20 << 10
	// A command can print faster than anyone can watch. Its oldest unsent output is then passed over,
	// so that the latest always shows. The whole of it is in the step's output.
	maxBacklog = 256 << 10
	// Past this much, only a glimpse of the latest is journalled now and then.
	maxPrinted   = 4 << 20
	maxGlimpse   = 2 << 10
	glimpseEvery = time.Second
)

// relay journals a call's live text: the first piece at once, then what has gathered.
type relay struct {
	secrets
	ref   machine.Ref
	claim int
	send  Send

	sending sync.Mutex // keeps pieces in order
	mu      sync.Mutex
	pending []piece
	printed int
	pumping bool
	closed  bool
}

type piece struct {
	kind    string
	skipped int // bytes passed over, before text
	text    []byte
}

func (r *relay) add(kind, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || text == "" {
		return
	}
	if n := len(r.pending); n == 0 || r.pending[n-1].kind != kind {
		r.pending = append(r.pending, piece{kind: kind})
	}
	last := &r.pending[len(r.pending)-1]
	if last.text = append(last.text, text...); kind == machine.StepOutput && len(last.text) > maxBacklog {
		r.skip(last, maxChunk/2)
	}
	if !r.pumping {
		r.pumping = true
		go r.pump()
	}
}

// skip passes over all but about the last keep bytes of a piece, in whole lines if it can.
func (r *relay) skip(p *piece, keep int) {
	// What follows a cut through a secret could no longer be recognised.
	text := []byte(r.mask(string(p.text)))
	safe := len(text) - r.unfinished(text)
	cut := max(safe-keep, 0)
	if cut > 0 {
		cut += bytes.IndexByte(text[cut:safe-1], '\n') + 1
	}
	for limit := min(cut+utf8.UTFMax, safe); cut < limit && !utf8.RuneStart(text[cut]); {
		cut++
	}
	p.skipped, p.text = p.skipped+cut, text[cut:]
}

func (r *relay) pump() {
	for {
		r.sending.Lock()
		r.mu.Lock()
		chunk, ok := r.take()
		r.pumping = ok
		pause := relayEvery
		if r.glimpsing(chunk.Type) {
			pause = glimpseEvery
		}
		r.mu.Unlock()
		if ok {
			_ = r.send(chunk) // live text is only for watching; the call's result reports a failing store
		}
		r.sending.Unlock()
		if !ok {
			return
		}
		time.Sleep(pause)
	}
}

func (r *relay) glimpsing(kind string) bool {
	return kind == machine.StepOutput && r.printed > maxPrinted
}

// take removes the next event's worth of text. Until the call ends, it leaves what may be half a secret or half a character.
func (r *relay) take() (machine.Printed, bool) {
	if len(r.pending) == 0 {
		return machine.Printed{}, false
	}
	first := &r.pending[0]
	if r.glimpsing(first.kind) {
		r.skip(first, maxGlimpse)
	}
	gap := ""
	if first.skipped > 0 {
		gap = fmt.Sprintf("\n[… %d bytes not shown here]\n", first.skipped)
	}
	text := []byte(r.mask(string(first.text)))
	n := len(text)
	if !r.closed && len(r.pending) == 1 {
		n -= r.unfinished(text)
	}
	n = min(n, maxChunk-len(gap))
	for start := n - 1; start >= max(n-utf8.UTFMax, 0) && (n < len(text) || !r.closed && len(r.pending) == 1); start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRune(text[start:n]) {
				n = start
			}
			break
		}
	}
	chunk := machine.Printed{Ref: r.ref, Claim: r.claim, Type: first.kind, Text: gap + string(text[:n])}
	r.printed += n
	if first.skipped, first.text = 0, text[n:]; len(first.text) == 0 {
		r.pending = r.pending[1:]
	}
	return chunk, chunk.Text != ""
}

// close returns what has not been sent yet.
func (r *relay) close() (rest []machine.Input) {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for chunk, ok := r.take(); ok; chunk, ok = r.take() {
		rest = append(rest, chunk)
	}
	return rest
}
