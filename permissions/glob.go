package permissions

import (
	"strings"
	"unicode/utf8"
)

// glob matches a text and all below it. * and ? stop at a slash, and ** does not. The empty glob matches all.
type glob string

func (g glob) match(s string) bool {
	if g == "" {
		return true
	}
	for i, ok := range reach(string(g), s) {
		if ok && (i == len(s) || s[i] == '/') {
			return true
		}
	}
	return false
}

// Within reports whether the whole of a target matches a step's glob. Unlike in a rule, a folder does not cover its files.
func Within(pattern, target string) bool { return reach(pattern, target)[len(target)] }

// reach marks each place in s at which a match of g can end. It tracks them all at once, so it never backtracks.
func reach(g, s string) []bool {
	reached := make([]bool, len(s)+1)
	reached[0] = true
	for g != "" {
		g = g[advance(g, s, reached):]
	}
	return reached
}

// advance moves the reached places past the first part of g, and returns that part's length.
func advance(g, s string, reached []bool) int {
	switch {
	case strings.HasPrefix(g, "**/"):
		for i, begun := 0, false; i < len(s); i++ {
			begun = begun || reached[i]
			reached[i+1] = reached[i+1] || begun && s[i] == '/'
		}
		return 3
	case g[0] == '*':
		deep := strings.HasPrefix(g, "**")
		for i := range len(s) {
			reached[i+1] = reached[i+1] || reached[i] && (deep || s[i] != '/')
		}
		if deep {
			return 2
		}
		return 1
	}
	n := strings.IndexAny(g, "*?")
	if n < 0 {
		n = len(g)
	}
	// From the end, so that a place just reached is not moved again.
	for i := len(s); i >= 0; i-- {
		from := reached[i]
		reached[i] = false
		if from && n > 0 && strings.HasPrefix(s[i:], g[:n]) {
			reached[i+n] = true
		} else if from && n == 0 && i < len(s) && s[i] != '/' && utf8.RuneStart(s[i]) {
			_, size := utf8.DecodeRuneInString(s[i:])
			reached[i+size] = true
		}
	}
	return max(n, 1)
}

// outline widens the glob to the trie's one wildcard, and adds end.
func (g glob) outline(end string) string {
	if g == "" {
		return ""
	}
	s := strings.ReplaceAll(strings.ReplaceAll(fold(string(g)), "**/", "*"), "?", "*")
	for strings.Contains(s, "**") {
		s = strings.ReplaceAll(s, "**", "*")
	}
	return s + end
}
