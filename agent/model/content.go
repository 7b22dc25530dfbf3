package model

import (
	"encoding/json"

	"github.com/tmc/langchaingo/llms"

	"errand/agent/model/backend"
)

// This file translates between our types, which can be journalled, and langchaingo's.

func toContent(messages []Message) []llms.MessageContent {
	out := make([]llms.MessageContent, len(messages))
	for i, m := range messages {
		role, parts := llms.ChatMessageTypeHuman, []llms.ContentPart{llms.TextPart(m.Text)}
		switch m.Role {
		case System:
			role = llms.ChatMessageTypeSystem
		case Tool:
			role, parts[0] = llms.ChatMessageTypeTool, llms.ToolCallResponse{ToolCallID: m.CallID, Name: m.Name, Content: m.Text}
		case Assistant:
			role, parts = llms.ChatMessageTypeAI, append(parts, llms.BinaryPart(backend.Opaque, m.Opaque))
			for _, call := range m.Calls {
				parts = append(parts, llms.ToolCall{
					ID: call.ID, Type: "function", FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: string(call.object())},
				})
			}
		}
		out[i] = llms.MessageContent{Role: role, Parts: parts}
	}
	return out
}

// object returns the arguments as a JSON object. Servers refuse a whole prompt over earlier arguments that are not one.
func (c Call) object() json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(c.Args), &fields) == nil && fields != nil {
		return json.RawMessage(c.Args)
	}
	return encode(map[string]string{"invalid_arguments": c.Args})
}

func toTools(functions []Function) []llms.Tool {
	var out []llms.Tool
	for _, f := range functions {
		out = append(out, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{
			Name: f.Name, Description: f.Description, Parameters: f.written(),
		}})
	}
	return out
}

func toReply(response *llms.ContentResponse) Reply {
	if response == nil {
		return Reply{}
	}
	choice := response.Choices[0]
	reply := Reply{Text: choice.Content, Reasoning: choice.ReasoningContent, Finish: choice.StopReason}
	reply.Usage.Input, _ = choice.GenerationInfo[backend.InputTokens].(int)
	reply.Usage.Output, _ = choice.GenerationInfo[backend.OutputTokens].(int)
	reply.Opaque, _ = choice.GenerationInfo[backend.Opaque].(json.RawMessage)
	for _, call := range choice.ToolCalls {
		reply.Calls = append(reply.Calls, Call{ID: call.ID, Name: call.FunctionCall.Name, Args: call.FunctionCall.Arguments})
	}
	return reply
}
