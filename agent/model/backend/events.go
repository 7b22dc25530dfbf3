package backend

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"errand/tools"
)

// maxStream bounds a reply with its framing, which can be a hundred times the text.
const maxStream = 128 << 20

// readEvents reads server-sent events, JSON Lines or one JSON document, whichever the body holds:
// servers mislabel all three, and some ignore the request to stream.
func readEvents(body io.Reader, read func(data []byte) (last bool, err error)) error {
	buffered := bufio.NewReader(io.LimitReader(body, maxStream))
	first, err := buffered.Peek(1)
	for ; err == nil && strings.Contains(blank+"\ufeff", string(first)); first, err = buffered.Peek(1) {
		_, _ = buffered.Discard(1)
	}
	next := sseEvents(buffered)
	if err == nil && first[0] == '<' {
		return errors.New("the server answered with a web page; check --model-url")
	} else if err == nil && (first[0] == '{' || first[0] == '[') {
		decoder := json.NewDecoder(buffered)
		next = func() ([]byte, error) {
			var value json.RawMessage
			err := decoder.Decode(&value)
			return value, err
		}
	}
	for err == nil {
		var data []byte
		if data, err = next(); err == nil {
			if last, err := read(data); last || err != nil {
				return err
			}
		}
	}
	return tools.Transient(fmt.Errorf("its reply was cut short (%w)", err))
}

// sseEvents returns a function that gives the data of each event in turn. Events' names are not needed.
func sseEvents(stream io.Reader) func() ([]byte, error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 4*maxReply)
	return func() (data []byte, err error) {
		for lines.Scan() {
			if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				// Data that is whole on its first line need not wait for the blank one, which some servers omit.
				if value = bytes.TrimSpace(value); data == nil && (json.Valid(value) || string(value) == done) {
					return value, nil
				}
				data = append(data, value...)
			} else if len(lines.Bytes()) == 0 && len(data) > 0 {
				return data, nil
			}
		}
		if lines.Err() != nil {
			return nil, lines.Err()
		}
		return nil, io.ErrUnexpectedEOF
	}
}

// decode reads an event. One that cannot be read is never skipped: it may have held a part of the reply.
func decode(data []byte, event any) error {
	if err := json.Unmarshal(data, event); err != nil {
		return tools.Transient(fmt.Errorf("a part of its reply cannot be read: %w", err))
	}
	return nil
}
