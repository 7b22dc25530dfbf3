package backend

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"errand/tools"
)

var transport http.RoundTripper = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	TLSHandshakeTimeout: 30 * time.Second, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true,
	HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute}, // or a retry could reuse a connection that has died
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
				return true, m.classify(failure, false)
			}
			last, err := r.read(data)
			return last, errors.Join(d.err, err)
		})
	}
	failure := readFailure(response)
	err = m.classify(failure, r.body["tools"] != nil)
	if !failure.badRequest() || errors.Is(err, ErrTooLong) || errors.Is(err, ErrNoTools) || errors.Is(err, errStale) {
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
	client := http.Client{
		Transport: cmp.Or(m.Transport, transport),
		// Following a redirect would take the key and the prompt to an address that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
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
