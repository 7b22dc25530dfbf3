package backend

import (
	"cmp"
	"context"
	"encoding/json"
)

type ollamaMessage struct {
	Role      string       `json:"role"`
	Content   string       `json:"content"`
	Thinking  string       `json:"thinking,omitempty"`
	ToolCalls []ollamaCall `json:"tool_calls,omitempty"`
	ToolName  string       `json:"tool_name,omitempty"`
	CallID    string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// Ollama is that server's own /api/chat. Its chat-completions endpoint cannot set the window.
func Ollama(ctx context.Context, m *Model, p prompt, d *draft) error {
	messages := make([]ollamaMessage, len(p.turns))
	for i, t := range p.turns {
		messages[i] = ollamaMessage{
			Role: t.roleName(), Content: t.text, Thinking: unquote(t.opaque), ToolName: t.result.Name, CallID: t.result.ToolCallID,
		}
		for _, call := range t.calls {
			c := ollamaCall{ID: call.ID}
			c.Function.Name, c.Function.Arguments = call.FunctionCall.Name, json.RawMessage(call.FunctionCall.Arguments)
			messages[i].ToolCalls = append(messages[i].ToolCalls, c)
		}
	}
	// Left to itself, Ollama silently drops the start of a prompt that does not fit.
	body := object{"model": m.Name, "messages": messages, "stream": true, "truncate": false, "shift": false, "options": object{"num_ctx": m.Window}}
	if len(p.tools) > 0 {
		body["tools"] = p.tools
	}
	if p.schema != nil {
		body["format"] = p.schema
	}
	return m.exchange(ctx, request{
		path: "api/chat", body: body, read: d.readOllama, optional: map[string][]string{"format": {"schema"}}, schemaField: "format",
	}, d)
}

func (d *draft) readOllama(data []byte) (last bool, err error) {
	var chunk struct {
		Message ollamaMessage
		Done    bool
		Finish  string `json:"done_reason"`
		Input   int    `json:"prompt_eval_count"`
		Output  int    `json:"eval_count"`
	}
	err = decode(data, &chunk)
	d.think(chunk.Message.Thinking)
	d.say(chunk.Message.Content)
	for _, call := range chunk.Message.ToolCalls {
		d.argue(d.call(call.ID, call.Function.Name), unquote(call.Function.Arguments))
	}
	if chunk.Done {
		d.finish, d.input, d.output = cmp.Or(chunk.Finish, "stop"), chunk.Input, chunk.Output
		if d.reasoning.Len() > 0 {
			d.opaque = d.reasoning.String()
		}
	}
	return chunk.Done, err
}
