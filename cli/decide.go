package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"errand/agent"
	"errand/agent/machine"
	"errand/cli/client"
	"errand/cli/watch"
)

func approveCommand() *cobra.Command {
	cmd := onTask("approve TASK|DECISION", "Approve a waiting plan or allow a waiting call, and follow the task", arguments(1, 1))
	return working(cmd, func(ctx context.Context, c *session, args []string) error {
		return c.decide(ctx, args[0], client.Object{}, "approve", "allow")
	})
}

func decideCommand() *cobra.Command {
	cmd := onTask("decide TASK|DECISION CHOICE [TEXT|FILE]", "Answer any decision, and follow the task", arguments(2, -1))
	cmd.Example = "  errand decide last reject\n  errand decide last revise use the other calendar\n  errand decide last edit plan.yaml"
	return working(cmd, func(ctx context.Context, c *session, args []string) (err error) {
		var file planFile
		body := client.Object{"text": strings.Join(args[2:], " ")}
		if args[1] == "edit" && len(args) == 3 {
			if file, err = readPlan(args[2]); err != nil {
				return err
			}
			body = client.Object{"plan": file.JSON}
		}
		return file.explain(c.decide(ctx, args[0], body, args[1]))
	})
}

// decide answers with the first of the choices that the decision offers.
func (c *session) decide(ctx context.Context, id string, body client.Object, choices ...string) error {
	task, err := c.task(ctx, id)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(task.Decisions), func(d agent.Decision) bool { return id != machine.TaskOf(id) && d.ID != id })
	if len(open) == 0 {
		return fmt.Errorf("there is no such open decision; the task is %s", task.Status)
	} else if len(open) > 1 {
		return misuse(errors.New("the task has several open decisions; name one that errand show " + task.ID + " lists"))
	}
	d := open[0]
	i := slices.IndexFunc(choices, func(choice string) bool { return slices.Contains(d.Choices, choice) })
	if i < 0 {
		return misuse(fmt.Errorf("this %s decision takes: errand decide %s %s", d.Kind, d.ID, strings.Join(d.Choices, "|")))
	}
	body["choice"] = choices[i]
	if err := c.api.Call(ctx, client.Route("POST /api/decisions/%s", d.ID), body, nil); err != nil {
		return err
	}
	return c.follow(ctx, task, watch.Options{Owns: true, After: task.Seq})
}
