package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"errand/server"
	"errand/tools"
)

// checks examines what the node depends on. It does not call the model.
func (n *node) checks(ctx context.Context) []server.Check {
	database := server.Check{Name: "database", OK: true, Detail: "answers"}
	if _, err := n.db.Position(ctx); err != nil {
		database.OK, database.Detail = false, err.Error()
	}
	report := n.box.Report()
	noBrowser := n.agent.Gate.Tools.Get("browser_open").Unavailable(ctx, &tools.Env{})
	checks := []server.Check{
		database,
		{Name: "sandbox", OK: report.Level != "", Detail: report.String()},
		{Name: "browser", OK: noBrowser == "", Detail: cmp.Or(noBrowser, "Chromium was found")},
	}
	for _, s := range n.mcp.Status() {
		detail := append([]string{cmp.Or(s.Error, fmt.Sprintf("%s, with %d tools", s.State, s.Tools))}, s.Warnings...)
		checks = append(checks, server.Check{Name: "mcp " + s.Name, OK: s.State != "failed", Detail: strings.Join(detail, "; ")})
	}
	return checks
}
