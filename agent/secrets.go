package agent

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"errand/agent/journal"
	"errand/agent/plan"
)

const masked = "[secret]"

// secrets are those that one call has used. None of them may reach the journal.
type secrets struct {
	secretsMu sync.RWMutex
	list      []string // longest first, so that one inside another leaves nothing behind
}

// Conceal implements tools.Host.
func (s *secrets) Conceal(secret string) {
	s.secretsMu.Lock()
	defer s.secretsMu.Unlock()
	if secret != "" && !slices.Contains(s.list, secret) {
		s.list = append(slices.Clone(s.list), secret)
		slices.SortFunc(s.list, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
}

func (s *secrets) all() []string {
	s.secretsMu.RLock()
	defer s.secretsMu.RUnlock()
	return s.list
}

func (s *secrets) mask(text string) string {
	for _, secret := range s.all() {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// unfinished is the length of the longest end of text that a secret begins with.
func (s *secrets) unfinished(text []byte) (longest int) {
	for _, secret := range s.all() {
		for n := min(len(secret)-1, len(text)); n > longest; n-- {
			if bytes.HasSuffix(text, []byte(secret[:n])) {
				longest = n
			}
		}
	}
	return longest
}

// maskJSON masks decoded text, since JSON can spell a secret in many ways.
func (s *secrets) maskJSON(data []byte) ([]byte, error) {
	if len(s.all()) == 0 {
		return data, nil
	}
	v, err := plan.DecodeValue(data)
	if err != nil {
		return nil, err
	}
	return journal.Marshal(s.maskValue(v))
}

func (s *secrets) maskValue(v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = s.maskValue(v[i])
		}
		return v
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[s.mask(key)] = s.maskValue(field)
		}
		return fields
	}
	if text := plan.Text(v); s.mask(text) != text {
		return s.mask(text)
	}
	return v
}
