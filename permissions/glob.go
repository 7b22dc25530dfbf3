package permissions

import (
	"regexp"
	"strings"
	"sync"
)

// glob matches a text and all below it. * and ? stop at a slash, and ** does not. The empty glob matches all.
type glob struct {
	text string
	re   func() *regexp.Regexp // nil without wildcards
}

func newGlob(text string) glob {
	if !strings.ContainsAny(text, "*?") {
		return glob{text: text}
	}
	// Compiled on first use: most of many rules never become candidates.
	return glob{text, sync.OnceValue(func() *regexp.Regexp {
		wildcards := strings.NewReplacer(`\*\*/`, `(?:.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`)
		return regexp.MustCompile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(text)) + `(?:/|$)`)
	})}
}

func (g glob) match(s string) bool {
	if g.re != nil {
		return g.re().MatchString(s)
	}
	rest, ok := strings.CutPrefix(s, g.text)
	return g.text == "" || ok && (rest == "" || rest[0] == '/')
}

// outline widens the glob to the trie's one wildcard, and adds end.
func (g glob) outline(end string) string {
	if g.text == "" {
		return ""
	}
	s := strings.ReplaceAll(strings.ReplaceAll(fold(g.text), "**/", "*"), "?", "*")
	for strings.Contains(s, "**") {
		s = strings.ReplaceAll(s, "**", "*")
	}
	return s + end
}
