package mcp

import (
	"strings"
	"sync"
)

// tail keeps the end of what a server prints besides its messages.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

// last masks before it cuts, so that it never shows half of a secret.
func (t *tail) last(hidden secrets) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.Join(strings.Fields(hidden.mask(string(t.text))), " ")
	return strings.ToValidUTF8(text[max(0, len(text)-600):], "")
}
