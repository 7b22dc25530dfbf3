package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"errand/agent/model"
)

// Reply is one scripted answer. Reasoning and text are streamed a word at a time, and arguments in two pieces.
type Reply struct {
	Text, Reasoning string
	Calls           []model.Call
	Usage           model.Usage // if zero, none is sent and the client estimates
	Finish          string      // by default "stop" or "tool_calls"
	Cut             bool        // the stream ends before its closing events

	Status     int // an HTTP error, with Text as its message
	RetryAfter int // in seconds

	hold *Hold
}

// Text is a plain answer.
func Text(text string) Reply { return Reply{Text: text} }

// Call is a reply with one call. A string is sent as it is, valid or not; any other args become JSON.
func Call(name string, args any) Reply { return Reply{}.And(name, args) }

// Error is an HTTP error.
func Error(status int, message string) Reply { return Reply{Status: status, Text: message} }

// And adds a parallel call.
func (r Reply) And(name string, args any) Reply {
	text, ok := args.(string)
	if !ok && args != nil {
		text = asJSON(args)
	}
	r.Calls = append(slices.Clip(r.Calls), model.Call{Name: name, Args: text})
	return r
}

// Thinking adds reasoning.
func (r Reply) Thinking(reasoning string) Reply {
	r.Reasoning = reasoning
	return r
}

// Hold controls a reply that hangs.
type Hold struct {
	// Reached is closed once the reply hangs, and Cancelled if its client then goes away.
	Reached, Cancelled <-chan struct{}
	// Release lets the reply finish.
	Release func()

	released      <-chan struct{}
	reach, cancel func()
}

// Hang makes a reply send its reasoning and text, if it has any, then wait until it is released or cancelled.
func Hang(r Reply) (Reply, *Hold) {
	h := &Hold{}
	h.Reached, h.reach = signal()
	h.Cancelled, h.cancel = signal()
	h.released, h.Release = signal()
	r.hold = h
	return r, h
}

func signal() (<-chan struct{}, func()) {
	c := make(chan struct{})
	return c, sync.OnceFunc(func() { close(c) })
}

// wait says whether the reply may go on.
func (h *Hold) wait(r *http.Request) bool {
	if h == nil {
		return true
	}
	h.reach()
	select {
	case <-h.released:
		return true
	case <-r.Context().Done():
		h.cancel()
		return false
	}
}

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, request *http.Request) {
	if r.Status != 0 {
		if r.RetryAfter > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(r.RetryAfter))
		}
		if r.hold.wait(request) {
			http.Error(w, asJSON(object{"error": object{"message": r.Text}}), r.Status)
		}
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(data string) {
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(field string, value any) {
		send(asJSON(object{"choices": []object{{"delta": object{field: value}}}}))
	}
	delta("role", "assistant")
	for word := range strings.SplitAfterSeq(r.Reasoning, " ") {
		delta("reasoning_content", word)
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		delta("content", word)
	}
	if !r.hold.wait(request) {
		return
	}
	finish := "stop"
	for i, call := range r.Calls {
		args := []rune(call.Args)
		first, rest := string(args[:len(args)/2]), string(args[len(args)/2:])
		delta("tool_calls", []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": first}}})
		delta("tool_calls", []object{{"index": i, "function": object{"arguments": rest}}})
		finish = "tool_calls"
	}
	if r.Cut {
		return
	}
	last := object{"choices": []object{{"delta": object{}, "finish_reason": cmp.Or(r.Finish, finish)}}}
	if r.Usage != (model.Usage{}) {
		last["usage"] = object{"prompt_tokens": r.Usage.Input, "completion_tokens": r.Usage.Output}
	}
	send(asJSON(last))
	send("[DONE]")
}

func asJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
