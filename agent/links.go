package agent

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
)

var urlPattern = regexp.MustCompile("https?://[^\\s<>\"`]+")

// maxReadings bounds the work that a URL full of brackets can cause.
const maxReadings = 4

// Vouched returns a test for whether a URL may be a live link in a task's text: it stands, exactly, in what the user
// wrote or in what a web tool returned. Any other could have been made up to carry private data away with one click.
func (a *Agent) Vouched(ctx context.Context, t *journal.Task) func(url string) bool {
	known := sync.OnceValue(func() map[string]bool {
		urls := map[string]bool{}
		collect(ctx, t, urls)
		if p := t.Approved; p != nil && p.Previous != "" {
			if previous, err := t.Previous(ctx, p.Previous); err == nil {
				collect(ctx, previous, urls)
			}
		}
		return urls
	})
	return func(url string) bool { return known()[url] }
}

func collect(ctx context.Context, t *journal.Task, urls map[string]bool) {
	if t.Request.DiscoveredFrom == "" && t.Request.Routine == "" && t.Request.Undoes == "" {
		findURLs(t.Goal, urls)
	}
	for _, c := range allCalls(t) {
		if !c.Links || c.Status != machine.Succeeded {
			continue
		}
		// An output that cannot be read vouches for nothing.
		whole, _ := t.Whole(ctx, c.Output)
		v, _ := plan.DecodeValue(whole)
		findURLs(v, urls)
	}
}

func findURLs(v any, urls map[string]bool) {
	switch v := v.(type) {
	case string:
		for _, url := range urlPattern.FindAllString(v, -1) {
			// Where a URL ends in a sentence or in Markdown is unclear, so each reading counts.
			urls[url], urls[strings.TrimRight(url, ".,;:!?')]*")] = true, true
			for i, readings := 0, 0; i < len(url) && readings < maxReadings; i++ {
				if url[i] == ')' {
					urls[url[:i]], readings = true, readings+1
				}
			}
		}
	case []any:
		for _, item := range v {
			findURLs(item, urls)
		}
	case map[string]any:
		for _, field := range v {
			findURLs(field, urls)
		}
	}
}
