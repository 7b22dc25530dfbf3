package model

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// However a move is split between characters, its strings are passed on exactly, and before it ends.
func FuzzMoveReader(f *testing.F) {
	for size := range uint8(14) {
		f.Add(`a \"b\" \\ \n é`, `\ud83d\uDE00 \u00e9 {\"x\": \"\\\"}`, size)
	}
	f.Add(`\ud83d`, `\ud83d\n\u0041\u0042`, uint8(0))
	f.Fuzz(func(t *testing.T, thought, answer string, size uint8) {
		var got, want [2]string
		r := newMoveReader(func(s string) { got[0] += s }, func(s string) { got[1] += s })
		written := []rune(`{ "thought": "` + thought + "\",\n" + `"call": {"name": "final_answer", "arguments": {"text": "` + answer + `"`)
		for step := int(size) + 1; len(written) > 0; written = written[min(step, len(written)):] {
			r.write(string(written[:min(step, len(written))]))
		}
		if utf8.ValidString(thought) && utf8.ValidString(answer) &&
			json.Unmarshal([]byte(`"`+thought+`"`), &want[0]) == nil && json.Unmarshal([]byte(`"`+answer+`"`), &want[1]) == nil && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
