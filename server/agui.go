package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
)

// runInput is AG-UI's RunAgentInput. The app's own tools and state are not used: only our tools pass the gate.
type runInput struct {
	ThreadID, RunID string
	Messages        messages
	Resume          []struct {
		InterruptID, Status string
		Payload             Choice
	}
}

func (c chat) runAgent(e echo.Context) error {
	var in runInput
	if err := readJSON(e, &in); err != nil {
		return err
	} else if in.ThreadID == "" || in.RunID == "" {
		return huma.Error400BadRequest("a run needs a threadId and a runId")
	} else if err := c.roomForStream(); err != nil {
		return err
	}
	ctx, begin := e.Request().Context(), c.startRun
	if len(in.Resume) > 0 {
		begin = c.resumeRun
	}
	id, after, err := begin(ctx, &in)
	if err != nil {
		return err
	}
	t, err := c.agent.Open(ctx, caller(ctx).Name, id)
	if err != nil {
		return err
	}
	e.Response().Header().Set("X-Errand-Task", id)
	r := &run{chat: c, ctx: ctx, task: t, thread: in.ThreadID, id: in.RunID}
	c.relay(e, t, after, r.start(), r)
	return nil
}

func (c chat) startRun(ctx context.Context, in *runInput) (id string, after int, err error) {
	text, earlier, err := in.Messages.said()
	if err != nil {
		return "", 0, err
	}
	ask, err := caller(ctx).ask(&NewTask{Goal: text})
	if err != nil {
		return "", 0, err
	}
	// A thread's tasks share the start of their keys, which leads to their conversation.
	prefix := "agui/" + journal.Hash([]byte(in.ThreadID))[:32]
	ask.ID = agent.NewID()
	ask.Key, ask.KeyHash = prefix+ask.ID, journal.Hash([]byte(in.RunID+"/"+text))
	switch rows, err := c.agent.DB.TasksKeyed(ctx, ask.Who.User, prefix, 1); {
	case err != nil:
		return "", 0, err
	case len(rows) == 0:
		earlier.importInto(&ask)
	case rows[0].KeyHash == ask.KeyHash: // the run was sent again
		return rows[0].ID, 0, nil
	default:
		ask.Conversation = rows[0].Conversation
	}
	id, err = c.agent.Submit(ctx, ask)
	return id, 0, err
}

// resumeRun answers interrupts, each of which is a decision. To abandon one cancels the task.
func (c chat) resumeRun(ctx context.Context, in *runInput) (id string, after int, err error) {
	user, cancelled := caller(ctx).Name, false
	t, err := c.agent.Open(ctx, user, machine.TaskOf(in.Resume[0].InterruptID))
	if err != nil {
		return "", 0, err
	}
	for _, entry := range in.Resume {
		if machine.TaskOf(entry.InterruptID) != t.ID || entry.Status != "resolved" && entry.Status != "cancelled" {
			return "", 0, huma.Error400BadRequest("each entry of resume needs the status resolved or cancelled, and an interruptId from the same run")
		}
		cancelled = cancelled || entry.Status == "cancelled"
	}
	if cancelled {
		_, err := c.agent.Cancel(ctx, user, t.ID)
		return t.ID, t.Seq, err
	}
	for _, entry := range in.Resume {
		edited, err := entry.Payload.Plan.decode()
		if err == nil {
			err = c.decide(ctx, t, entry.InterruptID, agent.Choice{Choice: entry.Payload.Choice, Text: entry.Payload.Text, Plan: edited})
		}
		if err != nil {
			return "", 0, err
		}
	}
	return t.ID, t.Seq, nil
}
