// Package client calls Errand's HTTP API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"errand/agent/plan"
	"errand/internal/wait"
)

// ErrUnreachable is wrapped when no server answered, or its answer was cut short.
var ErrUnreachable = errors.New("cannot reach the server")

// Object is a JSON object.
type Object = map[string]any

// Address is a server, and the token to send it.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Client is safe for concurrent use.
type Client struct {
	// Locate is asked before each request, since a restart may change both the address and the token.
	Locate func() (Address, error)
	// Patience is how long an unreachable server is tried again. Set it only for calls that are harmless twice.
	Patience time.Duration
}

// A redirect would turn a POST into a GET, which would then pass for a success.
var web = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Problem is the server's refusal.
type Problem struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Faults are those of an invalid plan.
	Faults plan.Problems `json:"errors"`
}

func (p *Problem) Error() string { return p.Detail }

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status
	}
	return 0
}

// Route fills the %s of a route such as "GET /api/users/%s" with escaped names.
func Route(format string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(format, escaped...)
}

// Call sends a request such as "GET /api/me", and decodes the reply into out. Either body may be nil.
func (c Client) Call(ctx context.Context, route string, in, out any) error {
	return c.insist(ctx, func() error {
		body, err := c.Open(ctx, route, in)
		if err != nil {
			return err
		}
		defer body.Close()
		data, err := io.ReadAll(body)
		if err != nil || out == nil {
			return unreachable(err)
		}
		if err := json.Unmarshal(data, out); err != nil {
			return fmt.Errorf("the reply to %s is not Errand's (%w); check ERRAND_URL", route, err)
		}
		return nil
	})
}

// Open sends a request once, and returns the body of a successful reply.
func (c Client) Open(ctx context.Context, route string, in any) (io.ReadCloser, error) {
	at, err := c.Locate()
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // which could make a plan six times its size
		if err := encoder.Encode(in); err != nil {
			return nil, err
		}
	}
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, at.URL+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+at.Token)
	req.Header.Set("Content-Type", "application/json")
	res, err := web.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	return res.Body, refusal(res)
}

// refusal reads and closes a reply that is no success.
func refusal(res *http.Response) error {
	if res.StatusCode/100 == 2 {
		return nil
	}
	defer res.Body.Close()
	var p Problem
	_ = json.NewDecoder(io.LimitReader(res.Body, 1<<20)).Decode(&p) // a proxy's page is not JSON
	p.Status, p.Detail = res.StatusCode, cmp.Or(p.Detail, res.Request.URL.Host+" answered "+res.Status)
	switch to := res.Header.Get("Location"); {
	case p.Status >= http.StatusBadGateway && p.Status <= http.StatusGatewayTimeout:
		return unreachable(&p)
	case to != "":
		p.Detail += ", and points to " + to + "; correct ERRAND_URL"
	}
	return &p
}

func unreachable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

func (c Client) insist(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(c.Patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := try(); !errors.Is(err, ErrUnreachable) || !time.Now().Before(deadline) {
			return err
		}
		if !wait.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// List fetches up to limit items of a list, page by page. A limit of 0 fetches them all.
func List[T any](ctx context.Context, c Client, route string, query url.Values, limit int) ([]T, error) {
	items := []T{}
	for cursor := ""; ; {
		var page struct {
			Items []T
			Next  string
		}
		size := 200
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		err := c.Call(ctx, fmt.Sprintf("%s?limit=%d&cursor=%s&%s", route, size, url.QueryEscape(cursor), query.Encode()), nil, &page)
		if items, cursor = append(items, page.Items...), page.Next; err != nil || cursor == "" || limit > 0 && len(items) >= limit {
			return items, err
		}
	}
}
