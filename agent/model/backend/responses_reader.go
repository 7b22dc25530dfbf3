package backend

import (
	"encoding/json"
	"strings"
)

type responsesReader struct {
	*draft
	kept []responsesItem
}

func (r *responsesReader) read(data []byte) (last bool, err error) {
	var event struct {
		Type  string
		Delta json.RawMessage
		Item  struct {
			responsesItem
			Name, Arguments string
			CallID          string `json:"call_id"`
		}
		Response struct {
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
		switch r.grow(len(item.Type) + len(item.ID) + len(item.Encrypted)); item.Type {
		case "function_call":
			r.argue(r.call(item.CallID, item.Name), item.Arguments)
		case "message":
			item.TextEnd = r.text.Len()
		}
		r.kept = append(r.kept, item.responsesItem)
		r.opaque = r.kept
	case "response.completed", "response.incomplete", "response.failed":
		r.input, r.output, r.finish = response.Usage.Input, response.Usage.Output, strings.TrimPrefix(event.Type, "response.")
		if reason := response.Incomplete.Reason; reason == "max_output_tokens" || reason == "content_filter" {
			r.finish = reason
		}
		return true, err
	}
	return false, err
}
