package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Object is a JSON object.
type Object = map[string]any

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Client calls the API with one token. Its methods fail the test, so only Try is for other goroutines.
type Client struct {
	T          testing.TB
	URL, Token string
}

// For returns the same client for a subtest.
func (c *Client) For(t testing.TB) *Client { return &Client{t, c.URL, c.Token} }

// With returns a client with another token, or with none.
func (c *Client) With(token string) *Client { return &Client{c.T, c.URL, token} }

// AddUser makes a user, and returns a client whose token may approve.
func (c *Client) AddUser(name, role string) *Client {
	c.T.Helper()
	c.Call("POST /api/users", Object{"name": name, "role": role}).Want(http.StatusCreated)
	return c.AddToken(name, "test", true)
}

// AddToken makes a named token for a user, and returns a client with it.
func (c *Client) AddToken(user, name string, canApprove bool) *Client {
	c.T.Helper()
	return c.With(c.Call("POST /api/users/"+user+"/tokens", Object{"name": name, "can_approve": canApprove}).Want(http.StatusCreated).Field("token"))
}

// Call sends a request such as "GET /api/me". A string body goes as it is, any other as JSON. headers are pairs.
func (c *Client) Call(route string, body any, headers ...string) *Response {
	c.T.Helper()
	r, err := c.Try(route, body, headers...)
	if err != nil {
		c.T.Fatalf("%s: %v", route, err)
	}
	return r
}

// Try is Call for a server that may be down.
func (c *Client) Try(route string, body any, headers ...string) (*Response, error) {
	text, given := body.(string)
	if !given && body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		text = string(data)
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	if req.Header.Set("Content-Type", "application/json"); c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := web.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	return &Response{res.StatusCode, res.Header, data, c.T, route}, err
}

// Response is a whole reply.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t     testing.TB
	route string
}

// Want checks the status, and that the body holds each text.
func (r *Response) Want(status int, texts ...string) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: got %d, want %d: %.2000s", r.route, r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !bytes.Contains(r.Body, []byte(text)) {
			r.t.Errorf("%s: the reply lacks %s: %.2000s", r.route, text, r.Body)
		}
	}
	return r
}

// Lacks checks that the body holds none of the texts.
func (r *Response) Lacks(texts ...string) *Response {
	r.t.Helper()
	for _, text := range texts {
		if bytes.Contains(r.Body, []byte(text)) {
			r.t.Errorf("%s: the reply holds %s: %.2000s", r.route, text, r.Body)
		}
	}
	return r
}

// Into decodes the body.
func (r *Response) Into(v any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body, v); err != nil {
		r.t.Fatalf("%s: %v: %.2000s", r.route, err, r.Body)
	}
}

// Field returns a text field of the body.
func (r *Response) Field(name string) string {
	r.t.Helper()
	var object Object
	r.Into(&object)
	text, ok := object[name].(string)
	if !ok {
		r.t.Fatalf("%s: the reply has no text %q: %.2000s", r.route, name, r.Body)
	}
	return text
}
