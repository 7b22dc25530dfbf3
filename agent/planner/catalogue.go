package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/agent/gate"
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
	var signer signer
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
			b.WriteString(signer.signature(offer, d))
		}
	}
	for _, server := range slices.Sorted(maps.Keys(external)) {
		var names []string
		for _, offer := range external[server] {
			if count <= maxDescribed {
				b.WriteString(signer.signature(offer, d))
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
