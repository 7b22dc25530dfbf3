package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"errand/cli/client"
	"errand/cli/terminal"
	"errand/server"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Examine the model, sandbox, browser, MCP servers and database", Args: noArguments}
	cmd.Long = cmd.Short + ".\nIt makes one short call to the model, and exits with 1 if anything but the browser is amiss."
	return reading(cmd, func(ctx context.Context, c *session, _ []string) (err error) {
		var status server.Status
		// The list of tools waits for MCP servers that are still starting.
		if err := cmp.Or(c.api.Call(ctx, "GET /api/tools", nil, nil), c.api.Call(ctx, "GET /api/status", nil, &status)); err != nil {
			return err
		}
		model, err := c.testModel(ctx, status.Model)
		if err != nil {
			return err
		}
		checks := append([]server.Check{c.describeServer(status.Version), model}, status.Checks...)
		var rows []terminal.Row
		for _, check := range checks {
			mark := terminal.Green.Of("ok    ")
			if !check.OK && check.Name == "browser" {
				mark = terminal.Yellow.Of("off   ")
			} else if !check.OK {
				mark, err = terminal.Red.Of("FAIL  "), exit{code: exitFailed}
			}
			rows = append(rows, terminal.Row{mark, terminal.Bold.Of(fmt.Sprintf("%-9s ", check.Name)), terminal.Plain.Of(check.Detail)})
		}
		if c.json {
			return cmp.Or(c.print(checks), err)
		}
		terminal.NewScreen(os.Stdout).Print(rows...)
		return err
	})
}

func (c *session) describeServer(serverVersion string) server.Check {
	at, _ := c.api.Locate() // it has just answered
	detail := serverVersion + " at " + at.URL
	if c.own != nil {
		detail = "none is running, so these are this command's own settings, with the data in " + c.data
	} else if serverVersion != Version {
		detail += ", while this command is " + Version
	}
	return server.Check{Name: "server", OK: true, Detail: detail}
}

func (c *session) testModel(ctx context.Context, name string) (server.Check, error) {
	check := server.Check{Name: "model", Detail: "none is chosen, so only plan files run; choose one in the page, or with --model"}
	var test server.ModelTest
	err := c.api.Call(ctx, "POST /api/settings/test", nil, &test)
	switch {
	case client.Status(err) == http.StatusForbidden:
		return check, fmt.Errorf("doctor needs an admin's token: %w", err)
	case test.OK:
		check.OK, check.Detail = true, name+" answers"
	case name != "":
		check.Detail = name + ": " + test.Error
	}
	return check, err
}
