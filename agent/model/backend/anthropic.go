package backend

import (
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
	return m.exchange(ctx, request{
		path: "v1/messages", body: anthropicBody(m.Name, p), read: (&anthropicReader{draft: d}).read,
		header: http.Header{"X-Api-Key": {m.Key}, "Anthropic-Version": {"2023-06-01"}}, schemaField: "output_config",
		optional: map[string][]string{
			"output_config": {"output_config", "output format", "schema"},
			"thinking":      {"adaptive", "thinking.type", "thinking.display"},
		},
	}, d)
}

// anthropicThought is a thinking block and its place in the turn, for it must go back to the same place.
type anthropicThought struct {
	Block object `json:"block"`
	Text  int    `json:"text,omitempty"`  // bytes of text before it
	Calls int    `json:"calls,omitempty"` // calls before it
}

func anthropicBody(name string, p prompt) object {
	type message struct {
		Role    string   `json:"role"`
		Content []object `json:"content"`
	}
	var system, tools []object
	var messages []message
	for _, t := range p.turns {
		role, blocks := "user", anthropicBlocks(t)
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
	body := object{
		"model": name, "max_tokens": anthropicMaxTokens, "stream": true, "messages": messages,
		"thinking": object{"type": "adaptive", "display": "summarized"}, // some models show none of it otherwise
	}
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

func anthropicBlocks(t turn) (blocks []object) {
	if t.role == llms.ChatMessageTypeTool {
		return []object{{"type": "tool_result", "tool_use_id": anthropicID(t.result.ToolCallID), "content": t.text}}
	}
	var thoughts []anthropicThought
	_ = json.Unmarshal(t.opaque, &thoughts)
	said, called := 0, 0
	for _, next := range append(thoughts, anthropicThought{Text: len(t.text), Calls: len(t.calls)}) {
		if end := min(next.Text, len(t.text)); end > said && strings.TrimSpace(t.text[said:end]) != "" { // a blank block is refused
			blocks, said = append(blocks, object{"type": "text", "text": t.text[said:end]}), end
		}
		for ; called < min(next.Calls, len(t.calls)); called++ {
			id, call := anthropicID(t.calls[called].ID), t.calls[called].FunctionCall
			blocks = append(blocks, object{"type": "tool_use", "id": id, "name": call.Name, "input": json.RawMessage(call.Arguments)})
		}
		if next.Block != nil {
			blocks = append(blocks, next.Block)
		}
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
