package backend

import (
	"context"
	"encoding/json"

	"github.com/tmc/langchaingo/llms"
)

// responsesItem is one item of a reply. OpenAI wants each back, in order and under its id.
// The turn itself holds the text and the calls, so they are not kept twice.
type responsesItem struct {
	Type      string   `json:"type"`
	ID        string   `json:"id,omitempty"`
	Phase     string   `json:"phase,omitempty"` // whether a message was commentary or the final answer
	Summary   []object `json:"summary,omitzero"`
	Encrypted string   `json:"encrypted_content,omitempty"`
	TextEnd   int      `json:"text_end,omitempty"`
}

// Responses is OpenAI's Responses API, the only one in which its models keep their reasoning between calls.
// Nothing is stored at OpenAI, so the reasoning travels with the conversation, encrypted.
func Responses(ctx context.Context, m *Model, p prompt, d *draft) error {
	body := object{
		"model": m.Name, "input": responsesInput(p.turns), "stream": true, "store": false,
		"include": []string{"reasoning.encrypted_content"}, "reasoning": object{"summary": "auto"},
	}
	var tools []object
	for _, tool := range p.tools {
		// Strict is the default here, and would make every optional argument required.
		f := tool.Function
		tools = append(tools, object{"type": "function", "name": f.Name, "description": f.Description, "parameters": f.Parameters, "strict": false})
		body["tools"] = tools
	}
	if p.schema != nil {
		body["text"] = object{"format": object{"type": "json_schema", "name": "reply", "schema": p.schema, "strict": false}}
	}
	return m.exchange(ctx, request{
		path: "responses", body: body, read: (&responsesReader{draft: d}).read, schemaField: "text",
		optional: map[string][]string{
			"reasoning": {"reasoning.summary", "reasoning summaries", `'reasoning'`},
			"include":   {"encrypted content is not supported"},
			"text":      {"text.format"},
		},
	}, d)
}

func responsesInput(turns []turn) (items []any) {
	for _, t := range turns {
		if t.role == llms.ChatMessageTypeTool {
			items = append(items, object{"type": "function_call_output", "call_id": t.result.ToolCallID, "output": t.text})
		} else if t.text != "" || len(t.calls) > 0 { // reasoning that nothing follows is refused
			items = append(items, responsesTurn(t)...)
		}
	}
	return items
}

func responsesTurn(t turn) (items []any) {
	var kept []responsesItem
	_ = json.Unmarshal(t.opaque, &kept)
	said, calls := 0, t.calls
	nextCall := func() object {
		call := calls[0]
		calls = calls[1:]
		return object{"type": "function_call", "call_id": call.ID, "name": call.FunctionCall.Name, "arguments": call.FunctionCall.Arguments}
	}
	for _, item := range kept {
		var back object
		switch end := min(item.TextEnd, len(t.text)); {
		case item.Type == "reasoning" && item.Encrypted != "":
			item.Summary = append([]object{}, item.Summary...) // required, even if empty
			items = append(items, item)
			continue
		case item.Type == "message" && end >= said:
			text := object{"type": "output_text", "text": t.text[said:end], "annotations": []any{}}
			back, said = object{"type": "message", "role": "assistant", "status": "completed", "content": []object{text}}, end
			if item.Phase != "" {
				back["phase"] = item.Phase
			}
		case item.Type == "function_call" && len(calls) > 0:
			back = nextCall()
		default:
			continue
		}
		back["id"] = item.ID
		items = append(items, back)
	}
	if said < len(t.text) {
		items = append(items, object{"type": "message", "role": t.roleName(), "content": t.text[said:]})
	}
	for len(calls) > 0 {
		items = append(items, nextCall())
	}
	return items
}
