package planner

import (
	"cmp"
	"context"
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/permissions"
	"errand/tools"
)

const (
	searchTool = "tool_search"
	maxFound   = 5
	maxWords   = 50
)

//go:embed tool_search.md
var searchDoc string

type searchIn struct {
	Query string `json:"query" jsonschema:"tool names or keywords"`
}

type found struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       any    `json:"input_schema"`
	Output      any    `json:"output_schema"`
}

type searchOut struct {
	Tools []found `json:"tools"`
}

func (p *Planner) searchTool() *tools.Tool {
	return tools.Define(tools.Spec[searchIn, searchOut]{
		Info: tools.Info{Name: searchTool, Version: 1, Description: searchDoc, Effect: tools.Pure, Look: true},
		Run: func(ctx context.Context, call *tools.Call, in searchIn) (searchOut, error) {
			who := permissions.Who{User: call.User}
			if !strings.HasPrefix(call.Agent, "routine:") {
				who.Token = call.Agent
			}
			out := searchOut{Tools: []found{}}
			for _, offer := range rank(p.Gate.Offers(ctx, who, call.Env), in.Query) {
				out.Tools = append(out.Tools, found{offer.Name, offer.Description, offer.Input, offer.Output})
			}
			return out, nil
		},
	})
}

// rank returns the usable tools that best match a query. A word counts for more the fewer tools have it, and in a name.
func rank(offers []gate.Offer, query string) []gate.Offer {
	offers = slices.DeleteFunc(offers, func(o gate.Offer) bool { return o.Why != "" || o.Name == searchTool })
	sought, scores := words(query), map[string]float64{}
	sought = sought[:min(len(sought), maxWords)]
	weights := make([]map[string]float64, len(sought))
	for i := range weights {
		weights[i] = map[string]float64{}
	}
	exact := strings.FieldsFunc(query, func(r rune) bool { return r == ' ' || r == ',' })
	for _, offer := range offers {
		name, text := words(offer.Name), words(offer.Description)
		for i, word := range sought {
			if slices.Contains(name, word) {
				weights[i][offer.Name] = 2
			} else if slices.Contains(text, word) {
				weights[i][offer.Name] = 1
			}
		}
		if slices.Contains(exact, offer.Name) {
			scores[offer.Name] = math.Inf(1)
		}
	}
	for _, matches := range weights {
		for name, weight := range matches {
			scores[name] += weight * math.Log1p(float64(len(offers))/float64(len(matches)))
		}
	}
	offers = slices.DeleteFunc(offers, func(o gate.Offer) bool { return scores[o.Name] == 0 })
	slices.SortStableFunc(offers, func(a, b gate.Offer) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return offers[:min(len(offers), maxFound)]
}

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}|\pN+`)

// words also splits names such as getOrders and get_orders, and drops a plural's s.
func words(text string) []string {
	list := wordPattern.FindAllString(text, -1)
	for i, word := range list {
		list[i] = strings.TrimSuffix(strings.ToLower(word), "s")
	}
	return list
}
