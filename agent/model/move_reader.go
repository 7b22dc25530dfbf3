package model

import (
	"encoding/json"
	"strings"
)

// moveReader passes on a move's thought and answer while the JSON around them is still arriving.
// It follows the order that the schema asks for. If the model strays from that, finish sends the rest.
type moveReader struct {
	fields  [2]moveField
	current int    // the field being approached or read
	matched int    // how much of its lead-in has been seen
	held    []byte // string content that cannot be decoded yet
}

type moveField struct {
	leadIn string // the JSON before the string's content, without spaces
	send   func(string)
	sent   int
}

func newMoveReader(onThought, onText func(string)) *moveReader {
	return &moveReader{fields: [2]moveField{
		{leadIn: `{"thought":"`, send: onThought},
		{leadIn: `,"call":{"name":"` + finalAnswer + `","arguments":{"text":"`, send: onText},
	}}
}

func (r *moveReader) write(piece string) {
	for ; piece != "" && r.current < len(r.fields); piece = piece[1:] {
		switch leadIn := r.fields[r.current].leadIn; {
		case r.matched == len(leadIn):
			piece = r.readString(piece)
			if piece == "" {
				return
			}
			r.current, r.matched = r.current+1, 0
		case piece[0] == leadIn[r.matched]:
			r.matched++
		case !strings.ContainsRune(" \t\r\n", rune(piece[0])):
			r.current = len(r.fields)
		}
	}
}

// readString sends what can be decoded of a string, and returns the piece from its closing quote on.
func (r *moveReader) readString(piece string) (rest string) {
	raw, end := string(r.held)+piece, 0
	for i := 0; i < len(raw); {
		next := raw[i:min(i+4, len(raw))]
		if next[0] == '"' {
			end = i
			break
		}
		if i++; strings.HasPrefix(next, `\u`) {
			i += 5
		} else if next[0] == '\\' {
			i++
		}
		// The first half of a surrogate pair waits for the second.
		if next = strings.ToLower(next); i <= len(raw) && (next < `\ud8` || next > `\udb`) {
			end = i
		}
	}
	var text string
	if json.Unmarshal([]byte(`"`+raw[:end]+`"`), &text) != nil {
		r.current = len(r.fields)
		return ""
	}
	r.fields[r.current].pass(text)
	if r.held = nil; strings.HasPrefix(raw[end:], `"`) {
		return raw[end:]
	}
	r.held = []byte(raw[end:])
	return ""
}

func (r *moveReader) finish(thought, answer string) {
	for i, whole := range []string{thought, answer} {
		r.fields[i].pass(whole[min(r.fields[i].sent, len(whole)):])
	}
}

func (f *moveField) pass(text string) {
	if f.sent += len(text); text != "" {
		f.send(text)
	}
}
