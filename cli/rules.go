package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"errand/permissions"
	"errand/server"
	"errand/store"
)

func ruleRow(r store.Rule) []string {
	return []string{r.ID, r.Effect, r.Subject, r.Action, r.Resource, r.Workspace}
}

func rulesCommand() *cobra.Command {
	list := func(use string) *cobra.Command {
		return reading(&cobra.Command{Use: use, Short: "List rules", Args: noArguments}, func(ctx context.Context, c *session, _ []string) error {
			return printList(ctx, c, "GET /api/rules", nil, 0, "ID EFFECT SUBJECT ACTION RESOURCE WORKSPACE", ruleRow)
		})
	}
	add := &cobra.Command{
		Use: "add allow|ask|deny SUBJECT ACTION RESOURCE", Short: "Add a rule", Args: arguments(4, 4),
		Example: "  errand rules add deny role:member file_read 'secrets/**'\n  errand rules add ask user:ann shell '*'",
	}
	workspace := add.Flags().String("in", "*", "the `name` of the workspace where it holds")
	reading(add, func(ctx context.Context, c *session, args []string) error {
		var rule store.Rule
		wanted := server.NewRule{Effect: args[0], Subject: args[1], Action: args[2], Resource: args[3], Workspace: *workspace}
		if err := c.api.Call(ctx, "POST /api/rules", wanted, &rule); err != nil {
			return err
		}
		return c.print(rule, ruleRow(rule))
	})
	return listing(list, "rules", "List, add and remove rules, and explain their verdicts",
		add, ruleCheckCommand(), reading(removal("remove ID", "Delete a rule", "DELETE /api/rules/%s")))
}

func ruleCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check ACTION [RESOURCE]", Short: "Explain a verdict, and run nothing. Exits with 0 for allow, 3 for ask and 1 for deny",
		Args: arguments(1, 2), Example: "  errand rules check --user ann file_write notes/a.md",
	}
	var check server.RuleCheck
	cmd.Flags().StringVar(&check.User, "user", "", "the `name` of who would call (default you)")
	cmd.Flags().StringVar(&check.Token, "with-token", "", "the `name` of the token that they would use")
	workspace := workspaceFlag(cmd)
	return reading(cmd, func(ctx context.Context, c *session, args []string) error {
		check.Workspace, check.Action, check.Resource = *workspace, args[0], cmp.Or(args[1:]...)
		var verdict permissions.Verdict
		if err := c.api.Call(ctx, "POST /api/rules/check", check, &verdict); err != nil {
			return err
		}
		err := c.print(verdict, []string{string(verdict.Effect) + ": " + verdict.Reason})
		switch {
		case err != nil, verdict.Effect == permissions.Allow:
			return err
		case verdict.Effect == permissions.Ask:
			return exit{code: exitWaiting}
		}
		return exit{code: exitFailed}
	})
}
