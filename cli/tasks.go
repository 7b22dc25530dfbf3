package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"errand/agent"
	"errand/agent/machine"
	"errand/cli/client"
	"errand/cli/terminal"
	"errand/cli/watch"
)

// lastTask stands for the id of the caller's newest task.
const lastTask = "last"

// task fetches the task that an id names, its own or a decision's.
func (c *session) task(ctx context.Context, id string) (*agent.Task, error) {
	if id != lastTask {
		var task agent.Task
		return &task, c.api.Call(ctx, client.Route("GET /api/tasks/%s", machine.TaskOf(id)), nil, &task)
	}
	tasks, err := client.List[agent.Task](ctx, c.api, "GET /api/tasks", nil, 1)
	if err != nil {
		return nil, err
	} else if len(tasks) == 0 {
		return nil, errors.New("you have no tasks yet")
	}
	return &tasks[0], nil
}

// onTask starts a command whose first argument is a task.
func onTask(use, short string, args cobra.PositionalArgs) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Long: short + ".\nAs a TASK, the word last is your newest.", Args: args, ValidArgsFunction: completeTask}
}

// completeTask offers recent tasks if a server is running. It never starts one.
func completeTask(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	offers := []cobra.Completion{lastTask}
	c, flags := &session{settings: &settings{}}, pflag.NewFlagSet("", pflag.ContinueOnError)
	if c.define(flags); c.resolve(flags) == nil && c.address() == nil {
		ctx, stop := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer stop()
		tasks, _ := client.List[agent.Task](ctx, c.api, "GET /api/tasks", nil, 20) // a shell has no place for an error
		for _, task := range tasks {
			offers = append(offers, cobra.CompletionWithDesc(task.ID, string(task.Status)+": "+subject(task)))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func statusFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("status", "", "only those with this `status`, such as waiting or failed")
}

// subject is a task's request or, for a supplied plan, that plan's summary.
func subject(task agent.Task) string {
	if task.Goal == "" && task.Plan != nil {
		task.Goal = cmp.Or(task.Plan.Summary, "A supplied plan")
	}
	return terminal.Brief(task.Goal, 60)
}

func minute(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func tasksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tasks [WORDS]", Short: "List or search your tasks, newest first", Args: arguments(0, -1)}
	status, limit := statusFlag(cmd), cmd.Flags().UintP("limit", "n", 20, "how many; 0 is all")
	return reading(cmd, func(ctx context.Context, c *session, words []string) error {
		query := url.Values{"status": {*status}, "q": {strings.Join(words, " ")}}
		return printList(ctx, c, "GET /api/tasks", query, int(*limit), "ID STATUS CREATED REQUEST", func(t agent.Task) []string {
			return []string{t.ID, string(t.Status), minute(t.Created), subject(t)}
		})
	})
}

func showCommand() *cobra.Command {
	cmd := onTask("show TASK [STEP]", "Show a task as it stands, or the whole output of one step", arguments(1, 2))
	return reading(cmd, func(ctx context.Context, c *session, args []string) error {
		task, err := c.task(ctx, args[0])
		switch {
		case err != nil:
			return err
		case len(args) == 2:
			return c.copyJSON(ctx, client.Route("GET /api/tasks/%s/steps/%s/output", task.ID, args[1]))
		case !c.json:
			terminal.NewScreen(os.Stdout).Print(watch.Describe(task)...)
		}
		return c.printAnswer(task)
	})
}

func cancelCommand() *cobra.Command {
	return reading(onTask("cancel TASK", "Stop a task", arguments(1, 1)), func(ctx context.Context, c *session, args []string) error {
		task, err := c.task(ctx, args[0])
		if err != nil {
			return err
		}
		var ended agent.Task
		if err := c.api.Call(ctx, client.Route("POST /api/tasks/%s/cancel", task.ID), nil, &ended); err != nil {
			return err
		}
		return c.print(ended, []string{ended.ID, string(ended.Status)})
	})
}

func exportCommand() *cobra.Command {
	cmd := onTask("export [TASK]", "Print a task's trajectory, or all of yours, as JSON lines", arguments(0, 1))
	status := statusFlag(cmd)
	return reading(cmd, func(ctx context.Context, c *session, args []string) error {
		if len(args) == 0 {
			return c.copyJSON(ctx, "GET /api/trajectories?status="+url.QueryEscape(*status))
		}
		task, err := c.task(ctx, args[0])
		if err != nil {
			return err
		}
		return c.copyJSON(ctx, client.Route("GET /api/tasks/%s/trajectory", task.ID))
	})
}

// copyJSON prints a reply of JSON lines as it arrives.
func (c *session) copyJSON(ctx context.Context, route string) error {
	body, err := c.api.Open(ctx, route, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var line json.RawMessage
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the reply was cut short: %w", err)
		}
		if err := terminal.JSON(os.Stdout, line); err != nil {
			return err
		}
	}
}
