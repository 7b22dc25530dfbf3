package web

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
	"errand/tools/web/page"
)

//go:embed search.md
var searchDoc string

const (
	searchName     = "web_search"
	maxResults     = 10
	maxSearchReply = 4 << 20
)

var searchKinds = []string{connection.SearXNG, connection.Brave, connection.Tavily}

type searchIn struct {
	Query string `json:"query"`
}

type searchOut struct {
	Results []result `json:"results"`
}

type result struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

func (w web) searchTool() *tools.Tool {
	return tools.Define(tools.Spec[searchIn, searchOut]{
		Info: tools.Info{Name: searchName, Version: 1, Description: searchDoc, Effect: tools.Read},
		Assess: func(ctx context.Context, env *tools.Env, in searchIn) (tools.Assessment, error) {
			if strings.TrimSpace(in.Query) == "" {
				return tools.Assessment{}, errors.New("the query is empty; say what to search for")
			}
			service, err := w.service(ctx, env.User)
			return guard.Reading(searchName, service.Host, false), err
		},
		Run: w.search,
	})
}

// service is the user's first search connection, or one without a name that stands for DuckDuckGo.
func (w web) service(ctx context.Context, user string) (connection.Connection, error) {
	list, err := w.vault.OfKind(ctx, user, searchKinds...)
	return append(list, connection.Connection{Host: duckDuckGo})[0], err
}

func (w web) search(ctx context.Context, call *tools.Call, in searchIn) (searchOut, error) {
	service, err := w.service(ctx, call.User)
	if err != nil {
		return searchOut{}, err
	}
	ctx = guard.Visiting(ctx, call, searchName)
	if service.Name == "" {
		found, err := w.searchDuckDuckGo(ctx, in.Query)
		return best(found), err
	}
	ctx, access, err := w.vault.Use(ctx, call, service.Name)
	if err != nil {
		return searchOut{}, err
	}
	found, err := w.searchService(ctx, access, in.Query)
	return best(found), err
}

func (w web) checkSearch(ctx context.Context, a *connection.Access) error {
	_, err := w.searchService(ctx, a, "weather")
	return err
}

// best keeps the first results that web_fetch can open, each once.
func best(found []result) searchOut {
	out, seen := searchOut{Results: []result{}}, map[string]bool{}
	for _, r := range found {
		if len(out.Results) < maxResults && !seen[r.URL] && (strings.HasPrefix(r.URL, "https://") || strings.HasPrefix(r.URL, "http://")) {
			seen[r.URL], out.Results = true, append(out.Results, result{page.Line(r.Title), r.URL, page.Line(r.Snippet)})
		}
	}
	return out
}

func searchRequest(ctx context.Context, a *connection.Access, query string) (*http.Request, error) {
	u, params, path := *a.Endpoint, a.Endpoint.Query(), "/search"
	method, body := http.MethodGet, []byte(nil)
	switch a.Kind {
	case connection.SearXNG:
		params.Set("q", query)
		params.Set("format", "json")
	case connection.Brave:
		params.Set("q", query)
		path = "/res/v1/web/search"
	case connection.Tavily:
		method = http.MethodPost
		body, _ = json.Marshal(map[string]any{"query": query, "max_results": maxResults}) // plain values
	}
	// People enter the service's root, or its search address.
	u.Path, u.RawQuery = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path)+path, params.Encode()
	req, err := a.Request(ctx, method, &u, bytes.NewReader(body))
	if err == nil {
		req.Header.Set("Accept", "application/json")
		if body != nil {
			req.Header.Set("Content-Type", "application/json")
		}
	}
	return req, err
}

func (w web) searchService(ctx context.Context, a *connection.Access, query string) ([]result, error) {
	req, err := searchRequest(ctx, a, query)
	if err != nil {
		return nil, err
	}
	status, body, err := w.guard.Fetch(req, maxSearchReply)
	if a.Kind == connection.SearXNG && status == http.StatusForbidden {
		return nil, fmt.Errorf("%w; add json to search.formats in SearXNG's settings.yml", err)
	} else if err != nil {
		return nil, err
	}
	type hit struct{ Title, URL, Content, Description string }
	var reply struct {
		Results      []hit
		Web          struct{ Results []hit }
		Unresponsive []any `json:"unresponsive_engines"`
	}
	if json.Unmarshal(body, &reply) != nil {
		return nil, fmt.Errorf("%s did not answer as %s does; check the url of connection %q", a.Host, a.Kind, a.Name)
	}
	var found []result
	for _, h := range reply.Results {
		found = append(found, result{h.Title, h.URL, h.Content})
	}
	for _, h := range reply.Web.Results { // Brave's, which are HTML
		found = append(found, result{page.Plain(h.Title), h.URL, page.Plain(cmp.Or(h.Description, h.Content))})
	}
	if len(found) == 0 && len(reply.Unresponsive) > 0 {
		return nil, tools.Transient(fmt.Errorf("%s found nothing, and these engines failed: %v", a.Host, reply.Unresponsive))
	}
	return found, nil
}
