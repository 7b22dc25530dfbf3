package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// done closes a chat-completions stream.
const done = "[DONE]"

// chatOpaque is what chat-completions providers want back.
type chatOpaque struct {
	Reasoning  string                  `json:"reasoning,omitempty"`   // DeepSeek, llama.cpp
	Details    []object                `json:"details,omitempty"`     // OpenRouter
	Extra      json.RawMessage         `json:"extra,omitempty"`       // Gemini's signature of a message
	CallExtras map[int]json.RawMessage `json:"call_extras,omitempty"` // and of its calls, by position
}

type chatDelta struct {
	Content          json.RawMessage
	Refusal          string
	Reasoning        string
	ReasoningContent string          `json:"reasoning_content"`
	Details          []object        `json:"reasoning_details"`
	Extra            json.RawMessage `json:"extra_content"`
	ToolCalls        []chatCall      `json:"tool_calls"`
}

type chatCall struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
	Extra json.RawMessage `json:"extra_content"`
}

type chatReader struct {
	*draft
	open      map[int]*draftCall // by the index that the stream gives
	kept      chatOpaque
	reasoning strings.Builder // only what came as reasoning_content, for no other kind may be sent back so
	details   []object
}

func newChatReader(d *draft) *chatReader {
	return &chatReader{draft: d, open: map[int]*draftCall{}, kept: chatOpaque{CallExtras: map[int]json.RawMessage{}}}
}

func (r *chatReader) read(data []byte) (last bool, err error) {
	var chunk struct {
		Choices []struct {
			Delta, Message *chatDelta
			Finish         string `json:"finish_reason"`
		}
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		}
	}
	if last = string(data) == done; !last {
		err = decode(data, &chunk)
	}
	r.input, r.output = cmp.Or(chunk.Usage.Input, r.input), cmp.Or(chunk.Usage.Output, r.output)
	if len(chunk.Choices) > 0 {
		choice := chunk.Choices[0]
		r.finish = cmp.Or(choice.Finish, r.finish)
		if last = choice.Delta == nil && choice.Message != nil; last { // the server did not stream
			r.finish = cmp.Or(r.finish, "stop")
		}
		r.add(cmp.Or(choice.Delta, choice.Message, &chatDelta{}))
	}
	if last {
		r.kept.Reasoning, r.kept.Details = r.reasoning.String(), joinDetails(r.details)
		if r.kept.Reasoning != "" || r.kept.Details != nil || r.kept.Extra != nil || len(r.kept.CallExtras) > 0 {
			r.opaque = r.kept
		}
	}
	return last, err
}

func (r *chatReader) add(delta *chatDelta) {
	thought := cmp.Or(delta.ReasoningContent, delta.Reasoning)
	r.reasoning.WriteString(delta.ReasoningContent)
	r.think(thought)
	for _, detail := range delta.Details {
		text, _ := detail[detailText(detail)].(string)
		if thought == "" {
			r.think(text)
		}
		secret, _ := detail["data"].(string)
		r.grow(1 + len(secret))
		r.details = append(r.details, detail)
	}
	if signed(delta.Extra) {
		r.kept.Extra = delta.Extra
	}
	var parts []struct { // Mistral's form
		Text     string
		Thinking []struct{ Text string }
	}
	if json.Unmarshal(delta.Content, &parts) != nil {
		r.say(unquote(delta.Content))
	}
	for _, part := range parts {
		for _, thinking := range part.Thinking {
			r.think(thinking.Text)
		}
		r.say(part.Text)
	}
	r.say(delta.Refusal)
	for _, piece := range delta.ToolCalls {
		r.addCall(piece)
	}
}

func (r *chatReader) addCall(piece chatCall) {
	call, name, args := r.open[piece.Index], piece.Function.Name, unquote(piece.Function.Arguments)
	// Some servers number every call 0. Then a name starts a new call, if it has another id or the last call is whole.
	if call == nil || name != "" && call.name != "" &&
		(piece.ID != "" && piece.ID != call.id || args != "" && json.Valid([]byte(call.args.String()))) {
		call = r.call(piece.ID, name)
		r.open[piece.Index] = call
	}
	call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, name)
	r.argue(call, args)
	if signed(piece.Extra) {
		r.kept.CallExtras[slices.Index(r.calls, call)] = piece.Extra
	}
}

func signed(extra json.RawMessage) bool { return bytes.Contains(extra, []byte("thought_signature")) }

// unquote returns a JSON string's text, nothing for null, and any other value as it was written.
func unquote(raw json.RawMessage) (text string) {
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

// detailText names the field of one of OpenRouter's reasoning details that arrives in pieces.
func detailText(detail object) string {
	kind, _ := detail["type"].(string)
	return map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
}

// joinDetails makes whole blocks of the pieces, since a signature covers its block's whole text.
func joinDetails(pieces []object) (blocks []object) {
	var text strings.Builder
	for _, piece := range pieces {
		field := detailText(piece)
		var block object
		if len(blocks) > 0 {
			block = blocks[len(blocks)-1]
		}
		signature, _ := block["signature"].(string)
		was, _ := block["index"].(float64)
		index, _ := piece["index"].(float64)
		if field == "" || field != detailText(block) || index != was || signature != "" {
			block = piece
			blocks = append(blocks, block)
			text.Reset()
		}
		if field != "" {
			more, _ := piece[field].(string)
			text.WriteString(more)
			for key, value := range piece {
				if value != nil && value != "" {
					block[key] = value
				}
			}
			block[field] = text.String()
		}
	}
	return blocks
}
