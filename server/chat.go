package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/server/chattext"
	"errand/store"
)

// chat is what the protocols for other people's apps share.
type chat struct {
	*Server
	agent *agent.Agent
}

func (s *Server) protocolRoutes(a *agent.Agent) {
	c := chat{s, a}
	s.echo.GET("/v1/models", c.listModels)
	s.echo.GET("/v1/models/"+modelName, func(e echo.Context) error { return e.JSON(http.StatusOK, errandModel) })
	s.echo.POST("/v1/chat/completions", c.complete)
	s.echo.POST("/agui", c.runAgent)
	s.echo.Any("/mcp", c.mcpHandler())
}

func (c chat) link(task string) string {
	return strings.TrimRight(c.cfg.PublicURL, "/") + "/#/tasks/" + task
}

// readJSON passes over fields that it does not know, as these protocols have many that mean nothing here.
func readJSON(e echo.Context, into any) error {
	body, err := io.ReadAll(e.Request().Body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return huma.Error400BadRequest("the request is not the JSON that this protocol takes: " + err.Error())
	}
	return nil
}

// ending words the outcome of an ended task.
func (c chat) ending(ctx context.Context, t *journal.Task) string {
	r := t.Result
	answer := chattext.Answer(r.Answer, t.Outside || len(t.Private) > 0, c.agent.Vouched(ctx, t))
	if r.Status == machine.Succeeded && answer != "" {
		return answer
	}
	text := fmt.Sprintf("The task %s. [Open it in Errand](%s).", strings.Replace(string(r.Status), "cancelled", "was cancelled", 1), c.link(t.ID))
	if r.Error != "" {
		text += "\n\n" + chattext.Verbatim(r.Error)
	}
	return strings.TrimSpace(text + "\n\n" + answer)
}

// refusals are the choices that a person must not believe to have counted when they did not.
var refusals = []string{"reject", "deny", "fail", "skip", "revise", "edit"}

// decide answers a decision of t. Agreeing to one that has closed, in the page or by a retry, just goes on with the task.
func (c chat) decide(ctx context.Context, t *journal.Task, id string, choice agent.Choice) (err error) {
	if choice.Who = caller(ctx).Who(); t.Decision(id) == nil {
		_, err = t.Answerable(id, choice.Choice)
	} else if err = caller(ctx).NeedApprover(); err == nil {
		err = c.agent.Decide(ctx, id, choice)
	}
	if errors.Is(err, machine.ErrTooLate) && (t.Result != nil || !slices.Contains(refusals, choice.Choice)) {
		return nil
	}
	return err
}

// wording turns a task's events into one protocol's.
type wording interface {
	event(out []byte, e *machine.Event) []byte
	// end follows the last event, or a failure to read one.
	end(out []byte, err error) []byte
}

// relay streams first, and then t's events past after, until it has settled. t may be ahead of after.
func (c chat) relay(e echo.Context, t *journal.Task, after int, first []byte, w wording) {
	ctx, done := e.Request().Context(), false
	// The cursor starts no later than the last event, so that there is a commit to end on.
	c.stream(e, http.StatusOK, c.agent.DB.FollowTask(t.ID, min(after, t.Seq-1)), first, func(out []byte, entry *store.Entry) ([]byte, bool) {
		if done {
			return out, true
		}
		for line := range bytes.Lines(entry.Events) {
			event, err := t.Decode(ctx, line)
			if done = err != nil; done {
				return w.end(out, err), true
			}
			if event.Seq > t.Seq {
				t.Apply(event)
			}
			if event.Seq > after {
				out = w.event(out, event)
			}
		}
		if done = entry.End() >= t.Seq && settled(t); done {
			out = w.end(out, nil)
		}
		return out, done
	})
}

// appendData frames a value as a server-sent event.
func appendData(out []byte, v any) []byte {
	data, _ := journal.Marshal(v) // our own maps and views
	return append(append(append(out, "data: "...), data...), "\n\n"...)
}

// progress is what an event adds to the running commentary, made harmless.
func progress(e *machine.Event) string {
	switch e.Type {
	case machine.ThoughtDelta, machine.AnswerDelta:
		return chattext.Live(e.Text)
	case "look" + machine.Started:
		return chattext.Live(fmt.Sprintf("\n%s\n", e.Tool))
	case "step" + machine.Started:
		return chattext.Live(fmt.Sprintf("\n%s: %s\n", e.Step, e.Tool))
	}
	return ""
}
