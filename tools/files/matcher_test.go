package files

import (
	"slices"
	"strings"
	"testing"
)

// The clues are only a short cut: the lines found must be those that the expression matches.
func FuzzMatcher(f *testing.F) {
	for _, pattern := range []string{"", "ok", "OK", "a|bc", "(ab)+c?", "x*", `^\s*$`, "é.", "(?-i)ab|[A-Z]z", "k", "@|`", `b\nc`, `\w{3}`, `[^a]{2}!`, "[a-z]{1,}", "nonexistent"} {
		f.Add(pattern, "OK ok Zz @[`{\r\n\nab\nc \u212a\rok\r\rABC NonExistent É!\xff")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		m, err := newMatcher(pattern)
		if text = "-" + text; err != nil || strings.Contains(text, "\x00") {
			return
		}
		var got, want []int
		m.scan(strings.NewReader(text), func(line int, _ string) bool { got = append(got, line); return true })
		for i, line := range slices.Collect(strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))) {
			if m.re.MatchString(strings.TrimSuffix(line, "\n")) {
				want = append(want, i+1)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("found lines %v, want %v", got, want)
		}
		parseIgnores(".", []byte(pattern)).hide(text, true)
	})
}
