package agent

import (
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"errand/agent/machine"
)

const (
	relayEvery = 50 * time.Millisecond // at most 20 events a second
	maxChunk   = 20 << 10
	// A command can print faster and more than anyone can watch. Its whole output is in the step's.
	maxBacklog = 256 << 10
	maxPrinted = 4 << 20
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
	backlog int
	total   int
	dropped int
	pumping bool
	closed  bool
}

type piece struct {
	kind string
	text []byte
}

func (r *relay) add(kind, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || text == "" {
		return
	}
	// Once some is dropped, more is until there is real room, so that what shows comes in long stretches.
	if full := r.backlog > maxBacklog || r.total > maxPrinted || r.dropped > 0 && r.backlog > maxChunk; kind == machine.StepOutput && full {
		r.dropped += len(text)
		return
	}
	r.noteDropped()
	r.queue(kind, text)
	if !r.pumping {
		r.pumping = true
		go r.pump()
	}
}

func (r *relay) queue(kind, text string) {
	if n := len(r.pending); n == 0 || r.pending[n-1].kind != kind {
		r.pending = append(r.pending, piece{kind: kind})
	}
	last := &r.pending[len(r.pending)-1]
	last.text = append(last.text, text...)
	r.backlog += len(text)
	r.total += len(text)
}

func (r *relay) noteDropped() {
	if r.dropped == 0 {
		return
	}
	if n := len(r.pending); n > 0 {
		last := &r.pending[n-1]
		last.text = last.text[:len(last.text)-r.unfinished(last.text)]
	}
	r.queue(machine.StepOutput, fmt.Sprintf("\n[… %d bytes not shown here]\n", r.dropped))
	r.dropped = 0
}

func (r *relay) pump() {
	for {
		r.sending.Lock()
		r.mu.Lock()
		chunk, ok := r.take()
		r.pumping = ok
		r.mu.Unlock()
		if ok {
			_ = r.send(chunk) // live text is only for watching; the call's result reports a failing store
		}
		r.sending.Unlock()
		if !ok {
			return
		}
		time.Sleep(relayEvery)
	}
}

// take removes the next event's worth of text. Until the call ends, it leaves what may be half a secret or half a character.
func (r *relay) take() (machine.Printed, bool) {
	if len(r.pending) == 0 {
		return machine.Printed{}, false
	}
	first := &r.pending[0]
	r.backlog -= len(first.text)
	text := []byte(r.mask(string(first.text)))
	n := len(text)
	if !r.closed && len(r.pending) == 1 {
		n -= r.unfinished(text)
	}
	n = min(n, maxChunk)
	for start := n - 1; start >= max(n-utf8.UTFMax, 0) && (n < len(text) || !r.closed && len(r.pending) == 1); start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRune(text[start:n]) {
				n = start
			}
			break
		}
	}
	chunk := machine.Printed{Ref: r.ref, Claim: r.claim, Type: first.kind, Text: string(text[:n])}
	first.text = text[n:]
	if r.backlog += len(first.text); len(first.text) == 0 {
		r.pending = r.pending[1:]
	}
	return chunk, n > 0
}

// close returns what has not been sent yet.
func (r *relay) close() (rest []machine.Input) {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteDropped()
	r.closed = true
	for chunk, ok := r.take(); ok; chunk, ok = r.take() {
		rest = append(rest, chunk)
	}
	return rest
}
