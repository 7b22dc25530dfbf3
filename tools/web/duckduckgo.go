package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

const (
	duckDuckGo    = "html.duckduckgo.com"
	connectSearch = "add a searxng, brave or tavily connection under Connections"
)

func (w web) searchDuckDuckGo(ctx context.Context, query string) ([]result, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+duckDuckGo+"/html/?q="+url.QueryEscape(query), nil)
	if err != nil {
		return nil, err
	}
	_, body, err := w.guard.Fetch(req, maxSearchReply)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, connectSearch)
	}
	return readDuckDuckGo(body)
}

func readDuckDuckGo(body []byte) ([]result, error) {
	doc, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	class := func(name string) func(*html.Node) bool {
		return func(n *html.Node) bool { return dom.HasClass(n, name) }
	}
	var found []result
	for _, n := range dom.FindAllNodes(doc, class("result")) {
		link := dom.FindFirstNode(n, class("result__a"))
		if link == nil || dom.HasClass(n, "result--ad") {
			continue
		}
		r := result{Title: dom.CollectText(link), URL: dom.GetAttributeOr(link, "href", "")}
		if wrapped, err := url.Parse(r.URL); err == nil {
			r.URL = cmp.Or(wrapped.Query().Get("uddg"), r.URL)
		}
		if snippet := dom.FindFirstNode(n, class("result__snippet")); snippet != nil {
			r.Snippet = dom.CollectText(snippet)
		}
		found = append(found, r)
	}
	// Its challenge for robots comes with a status of success, and must not pass for an empty result.
	if len(found) == 0 && dom.FindFirstNode(doc, class("no-results")) == nil {
		return nil, fmt.Errorf("DuckDuckGo refused the search, as it often does for programs; %s", connectSearch)
	}
	return found, nil
}
