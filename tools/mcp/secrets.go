package mcp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// secrets are the configured values that must not be shown, longest first.
type secrets []string

// add keeps a value unless masking it would only garble output, as with DEBUG=1 or a folder's path.
func (s *secrets) add(name, value string) {
	shortest := 8
	if sensitive, _ := regexp.MatchString(`(?i)key|token|secret|pass|auth`, name); sensitive {
		shortest = 4
	}
	if len(value) < shortest || value == "true" || value == "false" || slices.Contains(inherited, name) {
		return
	}
	if _, err := os.Stat(value); err == nil && filepath.IsAbs(value) {
		return
	}
	*s = append(*s, value)
	slices.SortFunc(*s, func(a, b string) int { return len(b) - len(a) })
	if _, token, ok := strings.Cut(value, " "); ok && strings.EqualFold(name, "Authorization") {
		s.add("token", token)
	}
}

// mask is for text that does not pass through a call's journal, such as a status or a log line.
func (s secrets) mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}
