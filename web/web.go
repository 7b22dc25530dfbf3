// Package web holds the page: plain ES modules that are a client of the public API.
package web

import "embed"

// Files has the page under static/.
//
//go:embed static
var Files embed.FS
