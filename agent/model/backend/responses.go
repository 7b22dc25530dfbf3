package backend

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/tmc/langchaingo/llms"
)

// responsesOpaque is what OpenAI wants back with a turn.
type responsesOpaque struct {
	Reasoning []object `json:"reasoning,omitempty"`
	Phase     string   `json:"phase,omitempty"` // whether the text was commentary or the final answer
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

func responsesInput(turns []turn) (items []object) {
	for _, t := range turns {
		if t.role == llms.ChatMessageTypeTool {
			items = append(items, object{"type": "function_call_output", "call_id": t.result.ToolCallID, "output": t.text})
			continue
		}
		if t.text == "" && len(t.calls) == 0 {
			continue // reasoning that nothing follows is refused
		}
		var kept responsesOpaque
		_ = json.Unmarshal(t.opaque, &kept)
		items = append(items, kept.Reasoning...)
		if t.text != "" {
			message := object{"type": "message", "role": t.roleName(), "content": t.text}
			if kept.Phase != "" {
				message["phase"] = kept.Phase
			}
			items = append(items, message)
		}
		for _, call := range t.calls {
			items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.FunctionCall.Name, "arguments": call.FunctionCall.Arguments})
		}
	}
	return items
}

type responsesReader struct {
	*draft
	kept responsesOpaque
}

func (r *responsesReader) read(data []byte) (last bool, err error) {
	var event struct {
		Type  string
		Delta json.RawMessage
		Item  struct {
			Type, ID, Name, Arguments, Phase string
			CallID                           string `json:"call_id"`
			Encrypted                        string `json:"encrypted_content"`
			Summary                          []object
		}
		Response struct {
			Status     string
			Incomplete struct{ Reason string } `json:"incomplete_details"`
			Usage      struct {
				Input  int `json:"input_tokens"`
				Output int `json:"output_tokens"`
			}
		}
	}
	err = decode(data, &event)
	switch item, response := event.Item, event.Response; event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		r.say(unquote(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.think(unquote(event.Delta))
	case "response.reasoning_summary_part.added":
		if r.reasoning.Len() > 0 {
			r.think("\n\n")
		}
	case "response.function_call_arguments.delta":
		r.pass("", "")
	case "response.output_item.done":
		r.kept.Phase = cmp.Or(item.Phase, r.kept.Phase)
		if item.Type == "function_call" {
			r.argue(r.call(item.CallID, item.Name), item.Arguments)
		} else if item.Type == "reasoning" && item.Encrypted != "" {
			r.grow(len(data))
			r.kept.Reasoning = append(r.kept.Reasoning, object{
				"type": item.Type, "id": item.ID, "summary": append([]object{}, item.Summary...), "encrypted_content": item.Encrypted,
			})
		}
	case "response.completed", "response.incomplete", "response.failed":
		r.input, r.output = response.Usage.Input, response.Usage.Output
		r.finish = cmp.Or(response.Incomplete.Reason, response.Status)
		if r.kept.Reasoning != nil || r.kept.Phase != "" {
			r.opaque = r.kept
		}
		return true, err
	}
	return false, err
}
