package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// anthropicMaxTokens is a required field. Every model since Claude 4 allows this much.
const anthropicMaxTokens = 32_000

// Anthropic is the Messages API.
func Anthropic(ctx context.Context, m *Model, p prompt, d *draft) error {
	send := func(thinking bool) error {
		return m.exchange(ctx, request{
			path: "v1/messages", body: anthropicBody(m.Name, p, thinking), read: (&anthropicReader{draft: d}).read,
			header:   http.Header{"X-Api-Key": {m.Key}, "Anthropic-Version": {"2023-06-01"}},
			optional: map[string][]string{"output_config": {"output_config", "output format", "schema"}}, schemaField: "output_config",
		}, d)
	}
	err := send(true)
	// A signature no longer holds once what came before it has changed, as when a prompt is shortened to fit.
	if err != nil && d.size == 0 && strings.Contains(err.Error(), "`thinking`") {
		return send(false)
	}
	return err
}

func anthropicBody(name string, p prompt, thinking bool) object {
	type message struct {
		Role    string   `json:"role"`
		Content []object `json:"content"`
	}
	var system, tools []object
	var messages []message
	for _, t := range p.turns {
		role, blocks := "user", anthropicBlocks(t, thinking)
		if t.role == llms.ChatMessageTypeAI {
			role = "assistant"
		}
		switch last := len(messages) - 1; {
		case len(blocks) == 0:
		case t.role == llms.ChatMessageTypeSystem && last < 0:
			system = append(system, blocks...)
		case last >= 0 && messages[last].Role == role: // the results of one turn's calls must share a message
			messages[last].Content = append(messages[last].Content, blocks...)
		default:
			messages = append(messages, message{role, blocks})
		}
	}
	for _, tool := range p.tools {
		tools = append(tools, object{"name": tool.Function.Name, "description": tool.Function.Description, "input_schema": tool.Function.Parameters})
	}
	body := object{"model": name, "max_tokens": anthropicMaxTokens, "stream": true, "messages": messages}
	// Nothing is cached without markers. Those after the tools and the system prompt serve every task;
	// the one at the end serves this task's next turn. A one-off prompt is not worth the price of storing it.
	for field, blocks := range map[string][]object{"tools": tools, "system": system} {
		if len(blocks) > 0 {
			blocks[len(blocks)-1]["cache_control"], body[field] = ephemeral, blocks
		}
	}
	if last := len(messages) - 1; last >= 0 && messages[last].Role == "user" && len(tools) > 0 {
		messages[last].Content[len(messages[last].Content)-1]["cache_control"] = ephemeral
	}
	if p.schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": p.schema}}
	}
	return body
}

func anthropicBlocks(t turn, thinking bool) (blocks []object) {
	if t.role == llms.ChatMessageTypeTool {
		return []object{{"type": "tool_result", "tool_use_id": anthropicID(t.result.ToolCallID), "content": t.text}}
	}
	if thinking {
		_ = json.Unmarshal(t.opaque, &blocks)
	}
	if strings.TrimSpace(t.text) != "" { // an empty block is refused
		blocks = append(blocks, object{"type": "text", "text": t.text})
	}
	for _, call := range t.calls {
		blocks = append(blocks, object{
			"type": "tool_use", "id": anthropicID(call.ID), "name": call.FunctionCall.Name, "input": json.RawMessage(call.FunctionCall.Arguments),
		})
	}
	return blocks
}

// anthropicID mends another provider's id, such as functions.add:0.
func anthropicID(id string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, id)
}

// anthropicReader relies on blocks arriving one after another.
type anthropicReader struct {
	*draft
	kept      []object // the thinking blocks
	open      *draftCall
	thinking  strings.Builder
	signature string
	usage     anthropicUsage
}

type anthropicUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

func (r *anthropicReader) read(data []byte) (last bool, err error) {
	type content struct {
		Type, ID, Name, Text, Thinking, Signature, Data string
		JSON                                            string `json:"partial_json"`
		Finish                                          string `json:"stop_reason"`
	}
	var event struct {
		Type    string
		Block   content `json:"content_block"`
		Delta   content
		Usage   *anthropicUsage
		Message struct{ Usage *anthropicUsage }
	}
	event.Usage, event.Message.Usage = &r.usage, &r.usage // each count keeps its last reported value
	err = decode(data, &event)
	r.input, r.output = r.usage.Input+r.usage.Written+r.usage.Read, r.usage.Output
	r.finish = cmp.Or(event.Delta.Finish, r.finish)
	for _, c := range []content{event.Block, event.Delta} {
		r.thinking.WriteString(c.Thinking)
		r.signature += c.Signature
		r.grow(len(c.Signature) + len(c.Data))
		r.think(c.Thinking)
		r.say(c.Text)
	}
	switch {
	case event.Block.Type == "tool_use":
		r.open = r.call(event.Block.ID, event.Block.Name)
	case event.Block.Type == "redacted_thinking":
		r.kept = append(r.kept, object{"type": event.Block.Type, "data": event.Block.Data})
	case event.Type == "content_block_stop":
		if r.signature != "" {
			r.kept = append(r.kept, object{"type": "thinking", "thinking": r.thinking.String(), "signature": r.signature})
		}
		r.thinking.Reset()
		r.open, r.signature = nil, ""
	case r.open != nil:
		r.argue(r.open, event.Delta.JSON)
	}
	if r.kept != nil {
		r.opaque = r.kept
	}
	return event.Type == "message_stop", err
}
