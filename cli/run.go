package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"errand/agent"
	"errand/agent/machine"
	"errand/cli/client"
	"errand/cli/terminal"
	"errand/cli/watch"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run REQUEST|FILE", Short: "Make a request or run a plan file, and follow it to its answer", Args: arguments(1, -1),
		Long: "Shows the plan, asks for approval, draws progress and prints the answer. Ctrl-C cancels the task.\n" +
			"With no server running it runs one for the duration, and takes all the flags of errand serve.",
		Example: "  errand run \"Compare the five best-rated restaurants in Ghent\"\n  errand run --yes digest.yaml --input topic=Go > digest.md",
	}
	yes, pairs, workspace := yesFlag(cmd), inputFlag(cmd), workspaceFlag(cmd)
	conversation := cmd.Flags().BoolP("continue", "c", false, "go on with the conversation of your last task")
	return working(cmd, func(ctx context.Context, c *session, args []string) (err error) {
		body := client.Object{"workspace": *workspace, "model": c.chosenModel()}
		var file planFile
		if len(args) > 1 || !isPlanFile(args[0]) {
			body["goal"] = strings.Join(args, " ")
		} else if file, err = readPlan(args[0]); err != nil {
			return err
		} else {
			body["plan"] = file.JSON
		}
		if body["inputs"], err = file.inputs(*pairs); err != nil {
			return err
		}
		if *conversation {
			last, err := c.task(ctx, lastTask)
			if err != nil {
				return err
			}
			body["conversation"] = last.Conversation
			if !cmd.Flags().Changed("in") {
				body["workspace"] = last.Workspace
			}
		}
		return file.explain(c.start(ctx, "POST /api/tasks", body, *yes))
	})
}

func undoCommand() *cobra.Command {
	cmd := onTask("undo TASK", "Reverse what a task changed", arguments(1, 1))
	yes := yesFlag(cmd)
	return working(cmd, func(ctx context.Context, c *session, args []string) error {
		task, err := c.task(ctx, args[0])
		if err != nil {
			return err
		}
		return c.start(ctx, client.Route("POST /api/tasks/%s/undo", task.ID), client.Object{}, *yes)
	})
}

func yesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "approve the plan in advance; the rules still hold")
}

// start makes a task and follows it as its owner.
func (c *session) start(ctx context.Context, route string, body client.Object, yes bool) error {
	if yes {
		body["approve"] = true
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Ctrl-C must not lose the id of a task that was made, or nothing could cancel it.
	var task agent.Task
	if err := c.api.Call(context.WithoutCancel(ctx), route, body, &task); err != nil {
		return err
	}
	return c.follow(ctx, &task, watch.Options{Owns: true})
}

func watchCommand() *cobra.Command {
	cmd := onTask("watch TASK", "Follow a task from its start, and answer its decisions. Ctrl-C leaves it running", arguments(1, 1))
	return working(cmd, func(ctx context.Context, c *session, args []string) error {
		task, err := c.task(ctx, args[0])
		if err != nil {
			return err
		}
		var options watch.Options
		if c.json {
			options.Each = func(e client.Event) error { return terminal.JSON(os.Stdout, e.Line) }
		}
		return c.follow(ctx, task, options)
	})
}

// follow watches a task, prints its answer, and returns what gives its exit code.
func (c *session) follow(ctx context.Context, task *agent.Task, options watch.Options) error {
	options.Screen, options.Keyboard = c.screen, terminal.NewKeyboard()
	task, err := watch.Task(ctx, c.api, task, options)
	if err != nil {
		return fmt.Errorf("%w\nThe task may be going on; errand watch %s follows it again", err, task.ID)
	}
	if options.Each == nil {
		err = c.printAnswer(task)
	}
	switch {
	case err != nil, task.Status == machine.Succeeded:
		return err
	case task.Status == machine.Failed:
		return exit{code: exitFailed}
	case ctx.Err() != nil:
		return exit{code: exitInterrupted}
	case task.Status == machine.Cancelled:
		return exit{code: exitCancelled}
	}
	return exit{code: exitWaiting}
}

func (c *session) printAnswer(task *agent.Task) error {
	if c.json || task.Answer == "" {
		return c.print(task)
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		c.screen.Print(terminal.Row{})
	}
	// Through a pipe too, as its other end is often a terminal.
	_, err := io.WriteString(os.Stdout, terminal.Text(strings.TrimSuffix(task.Answer, "\n")+"\n"))
	return err
}
