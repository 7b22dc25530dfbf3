package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/plan"
)

const (
	// With more MCP tools than maxDescribed, the planner gets some names and looks up the rest.
	maxDescribed = 20
	restoreTool  = "restore"
)

// detail is how much a prompt says of each tool.
type detail int

const (
	described detail = iota // all arguments and outputs, with their descriptions
	listed                  // all arguments and outputs
	bare                    // only the required arguments
)

// externalNames is how many names of MCP tools are given, over all servers.
var externalNames = [...]int{described: 100, listed: 40, bare: 10}

// catalogue lists the tools as signatures, which take a fraction of the tokens that their schemas would.
func catalogue(offers []gate.Offer, d detail) string {
	var b strings.Builder
	external, unavailable := map[string][]gate.Offer{}, map[string][]string{}
	count := 0
	for _, offer := range offers {
		switch server, _, _ := strings.Cut(offer.Name, "__"); {
		case offer.Name == searchTool || offer.Name == restoreTool:
		case offer.Why != "":
			unavailable[offer.Why] = append(unavailable[offer.Why], offer.Name)
		case offer.External():
			external[server] = append(external[server], offer)
			count++
		default:
			b.WriteString(signature(offer, d))
		}
	}
	for _, server := range slices.Sorted(maps.Keys(external)) {
		var names []string
		for _, offer := range external[server] {
			if count <= maxDescribed {
				b.WriteString(signature(offer, d))
			} else if len(names) < max(externalNames[d]/len(external), 1) {
				names = append(names, offer.Name)
			}
		}
		if len(names) > 0 {
			fmt.Fprintf(&b, "The server %s has %d tools; get their arguments with %s. Among them: %s\n",
				server, len(external[server]), searchTool, strings.Join(names, ", "))
		}
	}
	if len(unavailable) > 0 {
		b.WriteString("\nThese cannot be used now. If the request needs one, tell the user what would enable it:\n")
	}
	for _, why := range slices.Sorted(maps.Keys(unavailable)) {
		fmt.Fprintf(&b, "- %s: %s\n", strings.Join(unavailable[why], ", "), why)
	}
	return b.String()
}

func signature(offer gate.Offer, d detail) string {
	if d == bare {
		return fmt.Sprintf("%s(%s)\n", offer.Name, strings.Join(offer.Input.Required, ", "))
	}
	// A look's function has its descriptions already.
	if d == listed || offer.Look {
		return fmt.Sprintf("%s(%s) -> %s\n", offer.Name, fields(offer.Input, false, 0), fields(offer.Output, false, 0))
	}
	return fmt.Sprintf("%s(%s) -> %s\n  %s\n", offer.Name, fields(offer.Input, true, 0), fields(offer.Output, false, 0), oneLine(offer.Description, 600))
}

func oneLine(text string, limit int) string {
	return journal.Clip(strings.Join(strings.Fields(text), " "), limit)
}

// fields writes an object's properties, with a question mark on those that are optional.
func fields(s *jsonschema.Schema, described bool, depth int) string {
	names := s.PropertyOrder
	if len(names) != len(s.Properties) {
		names = slices.Sorted(maps.Keys(s.Properties))
	}
	list := make([]string, len(names))
	for i, name := range names {
		field := cmp.Or(s.Properties[name], &jsonschema.Schema{})
		if list[i] = name; !slices.Contains(s.Required, name) {
			list[i] += "?"
		}
		if kind := kind(field, described, depth); kind != "" {
			list[i] += ": " + kind
		}
		if described && field.Description != "" {
			list[i] += " /* " + oneLine(field.Description, 200) + " */"
		}
	}
	return strings.Join(list, ", ")
}

// kind names a schema's type, unless that is text or anything.
func kind(s *jsonschema.Schema, described bool, depth int) string {
	is := func(name string) bool { return s.Type == name || slices.Contains(s.Types, name) }
	switch {
	case len(s.Enum) > 0:
		choices := make([]string, len(s.Enum))
		for i, choice := range s.Enum {
			choices[i] = plan.Text(choice)
		}
		return strings.Join(choices, "|")
	case is("array"):
		return "[" + kind(cmp.Or(s.Items, &jsonschema.Schema{}), described, depth) + "]"
	case is("object") && depth < 3:
		return "{" + fields(s, described, depth+1) + "}"
	case is("string"):
	case is("boolean"):
		return "bool"
	case is("number") || is("integer"):
		return "number"
	}
	return ""
}
