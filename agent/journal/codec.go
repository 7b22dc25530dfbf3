// Package journal turns events into stored lines and back. A line is always small enough to stream:
// what does not fit is stored by its hash, and the line keeps a preview.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"unicode/utf8"

	"errand/agent/machine"
)

const (
	// maxLine leaves room for framing under the 32 KB that clients are promised.
	maxLine = 31 << 10
	// maxInline is the largest value that an event carries whole.
	maxInline = 4 << 10
	// maxPreview is small enough for every field of an event to have one.
	maxPreview = 1 << 10
)

// Blobs are values waiting to be committed, by hash.
type Blobs map[string][]byte

// Hash names a content.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Keep returns JSON as a value that an event can carry, and adds it to b if it is too large for that.
func (b Blobs) Keep(whole []byte) machine.Value {
	if len(whole) <= maxInline {
		return machine.Value{JSON: whole}
	}
	return b.cut(whole, maxInline/2)
}

func (b Blobs) cut(whole []byte, preview int) machine.Value {
	hash := Hash(whole)
	b[hash] = whole
	return machine.Value{JSON: Preview(whole, preview), Cut: machine.Cut{Hash: hash, Bytes: len(whole)}}
}

// Marshal is json.Marshal without the escapes that only HTML needs. It gives valid UTF-8 even if raw JSON in v is not.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	err := encoder(&buf).Encode(v)
	data := bytes.TrimSuffix(buf.Bytes(), []byte{'\n'})
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	return data, err
}

func encoder(buf *bytes.Buffer) *json.Encoder {
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	return enc
}

// Encode returns a line for each event. It adds to b what it had to cut.
func (b Blobs) Encode(events []machine.Event) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, 256*len(events)))
	enc := encoder(buf)
	for i := range events {
		start := buf.Len()
		if err := enc.Encode(&events[i]); err != nil {
			return nil, err
		}
		if buf.Len()-start > maxLine {
			line, err := b.shorten(&events[i], buf.Bytes()[start:])
			if err != nil {
				return nil, err
			}
			buf.Truncate(start)
			buf.Write(append(line, '\n'))
		}
	}
	return buf.Bytes(), nil
}

// shorten cuts an event's largest fields until its line fits.
func (b Blobs) shorten(e *machine.Event, line []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(line, &fields); err != nil {
		return nil, err
	}
	cuts := map[string]machine.Cut{}
	maps.Copy(cuts, e.Cut)
	for size := len(line); size > maxLine-maxInline; {
		largest := ""
		for name, value := range fields {
			// Arguments and outputs have been through Keep, and Decode does not restore them.
			if _, done := cuts[name]; !done && name != "args" && name != "output" && len(value) > len(fields[largest]) {
				largest = name
			}
		}
		if len(fields[largest]) <= maxPreview {
			return nil, fmt.Errorf("event %d of task %s does not fit in a line", e.Seq, e.Task)
		}
		value := b.cut(fields[largest], maxPreview)
		size -= len(fields[largest]) - len(value.JSON)
		fields[largest], cuts[largest] = value.JSON, value.Cut
	}
	for _, first := range []string{"seq", "task", "type", "cut"} {
		delete(fields, first)
	}
	head, err := Marshal(struct {
		Seq  int                    `json:"seq"`
		Task string                 `json:"task"`
		Type string                 `json:"type"`
		Cut  map[string]machine.Cut `json:"cut"`
	}{e.Seq, e.Task, e.Type, cuts})
	if err != nil {
		return nil, err
	}
	rest, err := Marshal(fields)
	return append(append(head[:len(head)-1], ','), rest[1:]...), err
}

// Type returns the type of the event on a line, without parsing the rest.
func Type(line []byte) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`"type":"`))
	name, _, _ := bytes.Cut(rest, []byte{'"'})
	return name
}

// Decode reads a line, with load for the fields that were cut. Arguments and outputs stay previews:
// they can be huge, and the state needs only their hashes.
func Decode(line []byte, load func(hash string) ([]byte, error)) (*machine.Event, error) {
	// Only shorten puts cut straight after the type.
	if _, rest, _ := bytes.Cut(line, []byte(`"type":"`)); bytes.HasPrefix(rest[len(Type(line)):], []byte(`","cut":{`)) {
		var err error
		if line, err = restore(line, load); err != nil {
			return nil, err
		}
	}
	var e machine.Event
	dec := json.NewDecoder(bytes.NewReader(line))
	dec.UseNumber()
	if err := dec.Decode(&e); err != nil {
		return nil, fmt.Errorf("the journal has a line that cannot be read: %w", err)
	}
	return &e, nil
}

func restore(line []byte, load func(hash string) ([]byte, error)) (_ []byte, err error) {
	var fields map[string]json.RawMessage
	var cuts map[string]machine.Cut
	if err = json.Unmarshal(line, &fields); err == nil {
		err = json.Unmarshal(fields["cut"], &cuts)
	}
	for name, cut := range cuts {
		if err == nil && name != "args" && name != "output" {
			fields[name], err = load(cut.Hash)
			delete(cuts, name)
		}
	}
	if delete(fields, "cut"); err == nil && len(cuts) > 0 {
		fields["cut"], err = Marshal(cuts)
	}
	if err != nil {
		return nil, err
	}
	return Marshal(fields)
}
