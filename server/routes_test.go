package server

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"errand/agent"
	"errand/agent/gate"
	"errand/internal/testenv"
)

// TestEveryRouteIsWalked covers the routes that are not in the OpenAPI document, where the walk itself looks.
func TestEveryRouteIsWalked(t *testing.T) {
	const name = "e2e/permissions/testdata/routes.txt"
	table, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	h := newHarness(t)
	s, err := New(Config{}, Parts{Agent: &agent.Agent{DB: h.db, Gate: &gate.Gate{Policy: h.policy}}})
	if err != nil {
		t.Fatal(err)
	}
	parameter := regexp.MustCompile(`:\w+|\\\*`)
	for _, route := range s.echo.Routes() {
		method := strings.Replace(route.Method, "HEAD", "GET", 1)
		if route.Path == "/mcp" {
			method = "POST" // one handler takes every method
		}
		line := method + " " + parameter.ReplaceAllString(regexp.QuoteMeta(route.Path), `\S+`)
		if !regexp.MustCompile(line + `[?\s]`).Match(table) {
			t.Errorf("%s does not say who may call %s %s", name, route.Method, route.Path)
		}
	}
}
