package backend

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"errand/tools"
)

// maxStream bounds a reply with its framing, which can be a hundred times the text.
const maxStream = 128 << 20

var client = &http.Client{
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 30 * time.Second, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
	},
	// Following a redirect would take the key and the prompt to an address that nobody configured.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// request is one POST to a model's server.
type request struct {
	path   string
	header http.Header // if nil, the key goes as a bearer token
	body   object
	// optional names the body's fields that a reply can do without, and the words by which a refusal points at each.
	optional map[string][]string
	// schemaField is the optional field that holds the schema. The next schema may do, so its refusal is not remembered.
	schemaField string
	// read takes the data of one event, and says whether it was the last.
	read func(data []byte) (last bool, err error)
}

// exchange sends a request and reads its reply to the end.
func (m *Model) exchange(ctx context.Context, r request, d *draft) error {
	for field := range r.optional {
		if _, refused := m.refused.Load(field); refused {
			delete(r.body, field)
		}
	}
	response, err := m.post(ctx, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return readEvents(response.Body, func(data []byte) (bool, error) {
			if failure := parseFailure(data); failure != nil {
				_, _ = r.read(data) // for the usage that may come with it
				return true, m.classify(failure)
			}
			last, err := r.read(data)
			return last, errors.Join(d.err, err)
		})
	}
	failure := readFailure(response)
	err = m.classify(failure)
	if !failure.badRequest() || errors.Is(err, ErrTooLong) || errors.Is(err, ErrNoTools) {
		return err
	}
	for field, words := range r.optional {
		if r.body[field] != nil && slices.ContainsFunc(words, failure.says) {
			delete(r.body, field)
			err := m.exchange(ctx, r, d)
			if err == nil && field != r.schemaField {
				m.refused.Store(field, true)
			}
			return err
		}
	}
	return err
}

func (m *Model) post(ctx context.Context, r request) (*http.Response, error) {
	body, err := json.Marshal(r.body)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL.JoinPath(r.path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		post.Header = r.header
	} else if m.Key != "" {
		post.Header.Set("Authorization", "Bearer "+m.Key)
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "errand")
	response, err := client.Do(post)
	if err == nil {
		return response, nil
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the address, whose query may hold a key
	}
	err = fmt.Errorf("cannot reach %s: %w; check that the server is running, and --model-url", m.URL.Host, err)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return nil, err
	}
	return nil, tools.Transient(err)
}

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
