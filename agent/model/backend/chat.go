package backend

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"
)

// Chat is the chat-completions protocol. langchaingo's client writes the request, but the sending and reading
// are ours: that client takes a cut or failed stream for a whole one, and more that langchaingo_test.go shows.
func Chat(ctx context.Context, m *Model, p prompt, d *draft) error {
	doer := &chatDoer{model: m, prompt: p, draft: d}
	llm, err := openai.New(openai.WithModel(m.Name), openai.WithToken("unused"), openai.WithBaseURL("http://unused"), openai.WithHTTPClient(doer))
	if err != nil {
		return err
	}
	var messages []llms.MessageContent
	for _, t := range p.turns {
		message := llms.TextParts(t.role, t.text)
		if t.role == llms.ChatMessageTypeTool {
			message.Parts[0] = t.result
		}
		for _, call := range t.calls {
			message.Parts = append(message.Parts, call)
		}
		messages = append(messages, message)
	}
	_, err = llm.GenerateContent(ctx, messages, llms.WithTools(p.tools))
	if doer.err != nil { // the client would flatten it to text
		return doer.err
	}
	return err
}

// chatDoer is the HTTP client that langchaingo is given, for one request.
type chatDoer struct {
	model  *Model
	prompt prompt
	draft  *draft
	err    error
}

func (c *chatDoer) Do(written *http.Request) (*http.Response, error) {
	var base struct {
		Messages []object
		Tools    json.RawMessage
	}
	if err := errors.Join(json.NewDecoder(written.Body).Decode(&base), written.Body.Close()); err != nil {
		return nil, err
	}
	// Only these fields are kept, so no temperature or limit goes unasked.
	body := object{"model": c.model.Name, "messages": base.Messages, "stream": true, "stream_options": object{"include_usage": true}}
	if base.Tools != nil {
		body["tools"] = base.Tools
	}
	if c.prompt.schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": c.prompt.schema}}
	}
	c.restore(base.Messages)
	switch c.model.Provider {
	case "deepseek":
		if c.prompt.schema != nil { // it has a JSON mode, but takes no schema
			body["response_format"] = object{"type": "json_object"}
		}
	case "gemini":
		body["extra_body"] = object{"google": object{"thinking_config": object{"include_thoughts": true}}}
	case "openrouter":
		if strings.HasPrefix(c.model.Name, "anthropic/") {
			body["cache_control"] = ephemeral
		}
	}
	c.err = c.model.exchange(written.Context(), request{
		path: "chat/completions", body: body, read: newChatReader(c.draft).read, schemaField: "response_format",
		optional: map[string][]string{
			"stream_options":  {"stream_options", "include_usage"},
			"response_format": {"response_format", "response format", "schema", "grammar", "json mode"},
			"extra_body":      {"extra_body", "thinking", "include_thoughts"},
			"cache_control":   {"cache_control"},
		},
	}, c.draft)
	// The reply is in the draft, which holds more than the client's own type could.
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"choices":[{}]}`))}, c.err
}

// restore puts back into the model's earlier messages what its provider wants to see again.
func (c *chatDoer) restore(messages []object) {
	// From the end, as the client folds system messages into the first user message for some models.
	for back := 1; back <= len(messages); back++ {
		message, t := messages[len(messages)-back], c.prompt.turns[len(c.prompt.turns)-back]
		if t.role != llms.ChatMessageTypeAI {
			continue
		}
		var kept chatOpaque
		_ = json.Unmarshal(t.opaque, &kept)
		calls, _ := message["tool_calls"].([]any)
		// DeepSeek's thinking mode refuses a turn without the field, even one that another model wrote.
		if kept.Reasoning != "" || c.model.Provider == "deepseek" {
			message["reasoning_content"] = kept.Reasoning
		}
		if kept.Details != nil {
			message["reasoning_details"] = kept.Details
		}
		if kept.Extra != nil {
			message["extra_content"] = kept.Extra
		}
		for i, call := range calls {
			if extra := kept.CallExtras[i]; extra != nil {
				call.(object)["extra_content"] = extra
			} else if i == 0 && c.model.Provider == "gemini" { // Google's stand-in for a call that Gemini did not sign
				call.(object)["extra_content"] = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}
			}
		}
	}
}

var ephemeral = object{"type": "ephemeral"}
