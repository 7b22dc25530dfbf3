// Package web holds the tools that speak HTTP: web_fetch, web_search and http_request.
package web

import (
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
)

type web struct {
	guard *guard.Guard
	vault *connection.Vault
}

// Tools returns the tools, and gives the vault its checks for the connections that they use.
func Tools(g *guard.Guard, vault *connection.Vault) []*tools.Tool {
	w := web{g, vault}
	vault.OnTest(connection.HTTP, w.checkHTTP)
	for _, kind := range searchKinds {
		vault.OnTest(kind, w.checkSearch)
	}
	return []*tools.Tool{w.fetchTool(), w.searchTool(), w.requestTool()}
}
