package server

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/server/chattext"
)

// object is a piece of another protocol's JSON.
type object = map[string]any

const modelName = "errand"

var errandModel = object{"id": modelName, "object": "model", "created": 0, "owned_by": "errand"}

func (chat) listModels(e echo.Context) error {
	return e.JSON(http.StatusOK, object{"object": "list", "data": []object{errandModel}})
}

// openAIError is a problem in the shape that OpenAI's clients show.
func openAIError(p huma.StatusError) object {
	kind := "invalid_request_error"
	if p.GetStatus() >= http.StatusInternalServerError {
		kind = "server_error"
	}
	code := strings.ReplaceAll(strings.ToLower(http.StatusText(p.GetStatus())), " ", "_")
	return object{"error": object{"message": p.Error(), "type": kind, "code": code, "param": nil}}
}

func (c chat) complete(e echo.Context) error {
	var in struct {
		Messages      messages
		N             int
		Stream        bool
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	err := readJSON(e, &in)
	switch {
	case err == nil && in.N > 1:
		err = huma.Error400BadRequest("n must be 1, since a task runs once")
	case err == nil && in.Stream:
		err = c.roomForStream()
	}
	if err != nil {
		return err
	}
	ctx := e.Request().Context()
	retries, _ := strconv.Atoi(e.Request().Header.Get("X-Stainless-Retry-Count"))
	id, after, err := c.hear(ctx, in.Messages, retries > 0)
	if err != nil {
		return err
	}
	t, err := c.agent.Open(ctx, caller(ctx).Name, id)
	if err != nil {
		return err
	}
	e.Response().Header().Set("X-Errand-Task", id)
	r := &completion{chat: c, ctx: ctx, task: t, id: "chatcmpl-" + id + "-" + strconv.Itoa(after), created: time.Now().Unix(), withUsage: in.StreamOptions.IncludeUsage}
	if in.Stream {
		c.relay(e, t, after, r.chunk(nil, object{"role": "assistant", "content": ""}, nil), r)
		return nil
	}
	if err := errors.Join(c.agent.Await(ctx, t, func() bool { return settled(t) }), ctx.Err()); err != nil {
		return err
	}
	text, _, err := c.reply(ctx, t)
	if err != nil {
		return err
	}
	body := r.body("chat.completion", object{"index": 0, "message": object{"role": "assistant", "content": text}, "finish_reason": "stop"})
	body["usage"] = r.usage()
	return e.JSON(http.StatusOK, body)
}

// completion is one reply. Its text comes whole at the end: a model's words are provisional until then,
// a chunk cannot be taken back, and half an answer cannot be judged safe to render.
type completion struct {
	chat
	ctx       context.Context
	task      *journal.Task
	id        string
	created   int64
	withUsage bool
	reasoning bool
}

func (r *completion) body(kind string, choices ...object) object {
	return object{"id": r.id, "object": kind, "created": r.created, "model": modelName, "choices": append([]object{}, choices...)}
}

func (r *completion) usage() object {
	u := r.task.Usage
	return object{"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Total()}
}

func (r *completion) chunk(out []byte, delta object, finish any) []byte {
	return appendData(out, r.body("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finish}))
}

func (r *completion) event(out []byte, e *machine.Event) []byte {
	text := progress(e)
	if text == "" {
		return out
	}
	if !r.reasoning {
		text, r.reasoning = chattext.LiveOpen+text, true
	}
	return r.chunk(out, object{"reasoning_content": text}, nil)
}

func (r *completion) end(out []byte, err error) []byte {
	if r.reasoning {
		out = r.chunk(out, object{"reasoning_content": chattext.LiveClose}, nil)
	}
	var text string
	if err == nil {
		text, _, err = r.reply(r.ctx, r.task)
	}
	if err != nil {
		return appendData(out, openAIError(problem(err)))
	}
	if out = r.chunk(r.chunk(out, object{"content": text}, nil), object{}, "stop"); r.withUsage {
		last := r.body("chat.completion.chunk")
		last["usage"] = r.usage()
		out = appendData(out, last)
	}
	return append(out, "data: [DONE]\n\n"...)
}
