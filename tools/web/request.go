package web

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/net/http/httpguts"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
	"errand/tools/web/page"
)

//go:embed request.md
var requestDoc string

const requestName = "http_request"

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// reservedHeaders would make the request another than the one that was approved.
var reservedHeaders = []string{"Host", "Connection", "Upgrade", "Transfer-Encoding", "X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

type requestIn struct {
	Method     string            `json:"method,omitempty" jsonschema:"GET (default), POST, PUT, PATCH, DELETE or HEAD"`
	URL        string            `json:"url"`
	Headers    map[string]string `json:"headers,omitempty"`
	Body       json.RawMessage   `json:"body,omitempty"`
	Connection string            `json:"connection,omitempty" jsonschema:"name of an http connection"`
}

type requestOut struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers" jsonschema:"names in lower case"`
	Text    string            `json:"text"`
	JSON    any               `json:"json,omitempty"`
}

func (in requestIn) method() string {
	return cmp.Or(strings.ToUpper(strings.TrimSpace(in.Method)), http.MethodGet)
}

func (w web) requestTool() *tools.Tool {
	return tools.Define(tools.Spec[requestIn, requestOut]{
		Info: tools.Info{Name: requestName, Version: 1, Description: requestDoc, Effect: tools.Once},
		Refine: func(s *jsonschema.Schema) {
			s.Properties["body"] = &jsonschema.Schema{Description: "text, or a value to send as JSON"}
		},
		Assess: w.assessRequest, Run: w.request,
	})
}

func (in requestIn) validate() error {
	if !slices.Contains(methods, in.method()) && !tools.IsUnknown(in.Method) {
		return fmt.Errorf("there is no method %q; use one of: %s", in.Method, strings.Join(methods, ", "))
	}
	for name, value := range in.Headers {
		if !httpguts.ValidHeaderFieldName(name) || slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)) {
			return fmt.Errorf("the header %q cannot be set; leave it out", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %s holds a line break or control character; remove it", name)
		}
	}
	return nil
}

func (w web) assessRequest(ctx context.Context, env *tools.Env, in requestIn) (a tools.Assessment, err error) {
	if err := in.validate(); err != nil {
		return a, err
	}
	switch {
	case in.Connection == "":
		a, err = w.guard.Assess(ctx, requestName, in.URL)
	case tools.IsUnknown(in.Connection):
		a = guard.Reading(requestName, tools.Unknown, true)
	default:
		a, err = w.assessConnected(ctx, env, in)
	}
	if a.Effect = tools.Read; !guard.Reads(in.method()) {
		a.Effect, a.Irreversible = tools.Once, "a request cannot be taken back"
	}
	return a, err
}

func (w web) assessConnected(ctx context.Context, env *tools.Env, in requestIn) (a tools.Assessment, err error) {
	c, err := w.vault.Get(ctx, env.User, in.Connection)
	if err != nil {
		return a, err
	}
	if a, err = w.guard.Assess(c.Admit(ctx), requestName, below(c, in.URL)); err != nil {
		return a, err
	}
	// A computed address can only be on the connection's host: the call refuses any other.
	if host := a.Targets[0]; c.Kind != connection.HTTP || host != c.Host && host != tools.Unknown {
		return a, unfit(c, host)
	}
	return guard.Reading(requestName, c.Host, true), nil
}

func unfit(c connection.Connection, address string) error {
	if c.Kind != connection.HTTP {
		return fmt.Errorf("connection %q is of kind %s; %s needs one of kind http", c.Name, c.Kind, requestName)
	}
	return fmt.Errorf("connection %q is for %s, and its secret is not sent to %s", c.Name, c.URL, address)
}

// below puts an address that is only a path under the connection's own.
func below(c connection.Connection, address string) string {
	if !strings.HasPrefix(address, "/") {
		return address
	}
	root, _, _ := strings.Cut(c.URL, "?")
	return strings.TrimRight(root, "/") + address
}

func (w web) newRequest(ctx context.Context, call *tools.Call, in requestIn) (req *http.Request, err error) {
	var access *connection.Access
	if in.Connection != "" {
		if ctx, access, err = w.vault.Use(ctx, call, in.Connection); err != nil {
			return nil, err
		}
		in.URL = below(access.Connection, in.URL)
	}
	u, err := w.guard.Target(ctx, in.URL)
	if err != nil {
		return nil, err
	}
	body := string(in.Body)
	if body == "null" {
		body = ""
	}
	quoted := json.Unmarshal(in.Body, &body) == nil
	if req, err = http.NewRequestWithContext(guard.Visiting(ctx, call, requestName), in.method(), u.String(), strings.NewReader(body)); err != nil {
		return nil, err
	}
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
		if quoted && (page.JSON(body) == nil || !strings.ContainsAny(body, "{[")) {
			req.Header.Set("Content-Type", "text/plain; charset=utf-8")
		}
	}
	for name, value := range in.Headers {
		req.Header.Set(name, value)
	}
	req.Header.Del("Accept-Encoding") // Go decompresses only what it asked for itself
	if access != nil {
		if access.Kind != connection.HTTP || !access.Covers(u) {
			return nil, unfit(access.Connection, u.Scheme+"://"+u.Host)
		}
		req.URL.RawQuery = strings.Trim(access.Endpoint.RawQuery+"&"+req.URL.RawQuery, "&")
		access.Authorize(req)
	}
	return req, nil
}

func (w web) request(ctx context.Context, call *tools.Call, in requestIn) (out requestOut, err error) {
	req, err := w.newRequest(ctx, call, in)
	if err != nil {
		return out, err
	}
	resp, err := w.guard.Do(req)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	once := !guard.Reads(req.Method)
	if err := guard.Status(resp, once); err != nil {
		return out, err
	}
	body, err := guard.Body(resp, call.MaxValue)
	if err != nil && once {
		// A plain failure would say that nothing happened.
		err = tools.Transient(fmt.Errorf("the request was answered with status %d, but %w", resp.StatusCode, err))
	}
	if err != nil {
		return out, err
	}
	out = requestOut{Status: resp.StatusCode, Headers: map[string]string{}}
	resp.Header.Del("Set-Cookie") // a secret that no connection would mask
	for name, values := range resp.Header {
		out.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	out.Text, _ = page.Text(body, resp.Header.Get("Content-Type"))
	out.JSON = page.JSON(out.Text)
	return out, nil
}

func (w web) checkHTTP(ctx context.Context, a *connection.Access) error {
	req, err := a.Request(ctx, http.MethodGet, a.Endpoint, nil)
	if err != nil {
		return err
	}
	resp, err := w.guard.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusMethodNotAllowed {
		return nil // an API's base address is often no resource itself
	}
	return guard.Status(resp, false)
}
