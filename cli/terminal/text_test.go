package terminal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b]52;c;aGk=\a":        `\u001b]52;c;aGk=\u0007`,
		"\u009b2J \x9b":           `\u009b2J ` + "\ufffd",
		"rm -rf .\rls      ":      `rm -rf .\u000dls      `,
		"a\u202etxt.exe\b":        `a\u202etxt.exe\u0008`,
		"a\tb\r\nÉ 日本 👩\u200d💻\n": "a\tb\r\nÉ 日本 👩\u200d💻\n",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) is %q, want %q", text, got, want)
		}
	}
}

func FuzzNothingActs(f *testing.F) {
	f.Add("\x1b[2J\u0085\u2028\x7f\r\n\t\u2066")
	f.Fuzz(func(t *testing.T, text string) {
		if line := Line(text); strings.ContainsFunc(line, acts) || !utf8.ValidString(line) {
			t.Errorf("Line gave %q", line)
		}
		var b bytes.Buffer
		var back string
		if err := JSON(&b, text); err != nil || strings.ContainsFunc(strings.TrimSuffix(b.String(), "\n"), acts) {
			t.Errorf("JSON gave %q, %v", &b, err)
		}
		if err := json.Unmarshal(b.Bytes(), &back); err != nil || utf8.ValidString(text) && back != text {
			t.Errorf("JSON of %q reads back as %q, %v", text, back, err)
		}
	})
}
