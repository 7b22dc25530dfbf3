// Package backend speaks each provider's wire protocol behind langchaingo's llms.Model.
package backend

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/tmc/langchaingo/llms"
)

// Keys of a choice's GenerationInfo. Opaque is also the MIME type of the binary part that hands its value back.
const (
	InputTokens  = "PromptTokens"
	OutputTokens = "CompletionTokens"
	Opaque       = "application/x-opaque+json"
)

// Model is a model at an address.
type Model struct {
	Provider, Name string
	Protocol       Protocol
	URL            *url.URL
	Key            string
	Window         int
	Transport      http.RoundTripper // if nil, one that all models share

	refused sync.Map // the names of optional fields that this server does not take
}

// Protocol sends a prompt and reads the answer into a draft. It returns nil only if it saw the reply's end.
type Protocol func(context.Context, *Model, prompt, *draft) error

type object = map[string]any

type prompt struct {
	turns  []turn
	tools  []llms.Tool
	schema json.RawMessage
}

type turn struct {
	role   llms.ChatMessageType
	text   string
	calls  []llms.ToolCall
	result llms.ToolCallResponse
	opaque json.RawMessage // set only if this model wrote the turn
}

// envelope names the author of opaque data, as signatures hold only for the model that made them.
type envelope struct {
	From string          `json:"from"`
	Data json.RawMessage `json:"data"`
}

// WithSchema asks for a reply that matches a JSON Schema.
func WithSchema(schema json.RawMessage) llms.CallOption {
	return llms.WithMetadata(object{"schema": schema})
}

func (m *Model) String() string { return m.Provider + "/" + m.Name }

// Call implements llms.Model.
func (m *Model) Call(ctx context.Context, text string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, text, options...)
}

// GenerateContent implements llms.Model. It returns one choice; beside an error, that holds what had arrived.
// The streaming function is also called, with nothing, for progress that is neither text nor reasoning.
func (m *Model) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	var o llms.CallOptions
	for _, option := range options {
		option(&o)
	}
	p := prompt{tools: o.Tools}
	p.schema, _ = o.Metadata["schema"].(json.RawMessage)
	for _, message := range messages {
		p.turns = append(p.turns, m.turn(message))
	}
	d := &draft{stream: func(thought, text string) error {
		if o.StreamingReasoningFunc == nil {
			return nil
		}
		return o.StreamingReasoningFunc(ctx, []byte(thought), []byte(text))
	}}
	err := m.Protocol(ctx, m, p, d)
	// A signature may not hold once what came before it has changed, as when a prompt is shortened to fit.
	if errors.Is(err, errStale) && slices.ContainsFunc(p.turns, func(t turn) bool { return t.opaque != nil }) {
		for i := range p.turns {
			p.turns[i].opaque = nil
		}
		err = m.Protocol(ctx, m, p, d)
	}
	choice := d.choice(m.String())
	if err == nil {
		err = checkFinish(choice)
	}
	if err != nil {
		err = m.named(err)
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}, err
}

func (m *Model) turn(message llms.MessageContent) turn {
	t := turn{role: message.Role}
	for _, part := range message.Parts {
		switch part := part.(type) {
		case llms.TextContent:
			t.text += part.Text
		case llms.ToolCall:
			t.calls = append(t.calls, part)
		case llms.ToolCallResponse:
			t.result, t.text = part, part.Content
		case llms.BinaryContent:
			var e envelope
			if part.MIMEType == Opaque && json.Unmarshal(part.Data, &e) == nil && e.From == m.String() {
				t.opaque = e.Data
			}
		}
	}
	return t
}

// roleName is the word that every protocol but Anthropic's uses.
func (t turn) roleName() string {
	switch t.role {
	case llms.ChatMessageTypeAI:
		return "assistant"
	case llms.ChatMessageTypeSystem, llms.ChatMessageTypeTool:
		return string(t.role)
	}
	return "user"
}
