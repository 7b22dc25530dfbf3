package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

// tag makes one word of any names. The final digit keeps the stemmer off it.
func tag(names ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return fmt.Sprintf("%x0", sum[:12])
}

// spaced sets apart each character of the scripts that have no spaces, so that a word is found as a phrase.
func spaced(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(max(r, ' '))
		}
	}
	return b.String()
}

// phrase quotes a word for SQLite's index, so that none of it is read as syntax.
func phrase(word string) string { return `"` + strings.ReplaceAll(spaced(word), `"`, `""`) + `"` }
