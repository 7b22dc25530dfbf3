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
	for end < len(raw) && raw[end] != '"' {
		width := 1
		if escape := strings.ToLower(raw[end:min(end+4, len(raw))]); escape[0] == '\\' {
			switch width = 2; {
			case escape >= `\ud8` && escape <= `\udb`: // the first half of a surrogate pair
				width = 12
			case strings.HasPrefix(escape, `\u`):
				width = 6
			}
		}
		if end+width > len(raw) {
			break
		}
		end += width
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
