package model

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/model/backend"
	"errand/tools"
)

var (
	//go:embed schema.md
	schemaPrompt string
	//go:embed structured.md
	structuredPrompt string
)

// finalAnswer stands for a reply with no call. As one function among the rest, it leaves a small model
// a single choice to make, the name, and a thought to make it with.
const finalAnswer = "final_answer"

var answerFunction = Function{
	Name: finalAnswer, Signature: "text", Description: "Speak to the user and end your turn. Work is done only by the other functions.",
	Parameters: &jsonschema.Schema{
		Properties:           map[string]*jsonschema.Schema{"text": {Type: "string"}},
		Required:             []string{"text"},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	},
}

func (f Function) shown() string {
	if f.Signature != "" || f.Parameters == nil || len(f.Parameters.Properties) == 0 {
		return f.Signature
	}
	return string(f.written())
}

// move is a reply in structured mode.
type move struct {
	Thought string `json:"thought"`
	Call    struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"call,omitzero"`
}

// generateJSON also shows the schema in the prompt: a grammar limits a model without telling it what is wanted.
func (c *Client) generateJSON(ctx context.Context, req Request) (Reply, error) {
	shown := encode(spell(req.Schema, describeAny))
	if len(shown) == 0 {
		return Reply{}, errors.New("the schema for the model's reply is not valid JSON Schema")
	}
	reply, err := c.generate(ctx, Request{
		Messages: instruct(req.Messages, schemaPrompt+string(shown)), OnText: req.OnText, OnThought: req.OnThought,
	}, backend.WithSchema(encode(spell(req.Schema, typeAny))))
	reply.Text = unfence(reply.Text)
	return reply, err
}

// generateStructured serves functions to a model that has no function tools.
func (c *Client) generateStructured(ctx context.Context, req Request) (Reply, error) {
	prompt, schema := describe(req)
	live := newMoveReader(req.OnThought, req.OnText)
	reply, err := c.generate(ctx, Request{
		Messages: instruct(asMoves(req.Messages), prompt), OnText: live.write, OnThought: req.OnThought,
	}, backend.WithSchema(schema))
	written := unfence(reply.Text)
	if reply.Text = ""; err != nil {
		return reply, err
	}
	var m move
	var answer struct{ Text string }
	if !strings.Contains(written, `"call"`) && !strings.HasPrefix(written, "{") {
		answer.Text = written // the server enforced nothing, and the model just answered
	} else if json.Unmarshal([]byte(written), &m) != nil || m.Call.Name == "" ||
		m.Call.Name == finalAnswer && (json.Unmarshal(m.Call.Arguments, &answer) != nil || answer.Text == "") {
		return reply, tools.Transient(fmt.Errorf("model %s did not reply in the JSON form that was asked for: %.200q", c.name, written))
	} else if m.Call.Name != finalAnswer {
		if m.Call.Arguments == nil {
			m.Call.Arguments = json.RawMessage("{}")
		}
		reply.Calls = []Call{{ID: backend.NewCallID(), Name: m.Call.Name, Args: string(m.Call.Arguments)}}
	}
	live.finish(m.Thought, answer.Text)
	reply.Text, reply.Reasoning, reply.Opaque = answer.Text, reply.Reasoning+m.Thought, Thought(m.Thought)
	return reply, nil
}

// Thought is the Opaque of a turn in structured mode.
func Thought(text string) json.RawMessage { return encode(move{Thought: text}) }

// describe returns the instruction and the schema for a move. The schema is built as text,
// because a grammar follows the order of its keys, and the name must come before the arguments.
func describe(req Request) (string, json.RawMessage) {
	const object = `{"type":"object","properties":{%q:%s,%q:%s},"required":[%[1]q,%[3]q],"additionalProperties":false}`
	// Without a bound, a small model can think in circles until its window is full.
	const thought = `{"type":"string","maxLength":400}`
	prompt, choices, functions := structuredPrompt, []string{}, req.Functions
	defs := map[string]*jsonschema.Schema{}
	if !req.MustCall {
		functions = append(slices.Clip(functions), answerFunction)
	}
	for _, f := range functions {
		if prompt += fmt.Sprintf("%s(%s)\n  %s\n", f.Name, f.shown(), strings.TrimSpace(f.Description)); f.Withheld {
			continue
		}
		parameters := strings.ReplaceAll(string(encode(f.parameters(typeAny))), `"$ref":"#`, fmt.Sprintf(`"$ref":"#/properties/call/anyOf/%d/properties/arguments`, len(choices)))
		if f.Strict != nil {
			strict := spell(f.Strict, typeAny)
			maps.Copy(defs, strict.Defs)
			strict.Defs = nil
			parameters = string(encode(strict))
		}
		choices = append(choices, fmt.Sprintf(object, "name", `{"type":"string","enum":[`+string(encode(f.Name))+`]}`, "arguments", parameters))
	}
	schema := fmt.Appendf(nil, object, "thought", thought, "call", `{"anyOf":[`+strings.Join(choices, ",")+`]}`)
	if len(defs) > 0 {
		schema = fmt.Appendf(schema[:len(schema)-1], `,"$defs":%s}`, encode(defs))
	}
	return prompt, schema
}

// asMoves rewrites a conversation in the form that the model must answer in, with no calls or tool messages.
func asMoves(messages []Message) []Message {
	var out []Message
	add := func(role Role, text string) {
		if last := len(out) - 1; last >= 0 && out[last].Role == role { // some templates insist that roles alternate
			out[last].Text += "\n\n" + text
		} else {
			out = append(out, Message{Role: role, Text: text})
		}
	}
	for _, m := range messages {
		switch m.Role {
		case Tool:
			add(User, "Result of "+m.Name+":\n"+m.Text)
		case Assistant:
			made, calls := move{Thought: m.Text}, m.Calls
			if len(calls) == 0 {
				made.Thought, calls = "I can answer now.", []Call{{Name: finalAnswer, Args: string(encode(map[string]string{"text": m.Text}))}}
			}
			_ = json.Unmarshal(m.Opaque, &made) // restores the thought, if the turn was made in this mode
			for _, call := range calls {
				made.Call.Name, made.Call.Arguments = call.Name, call.object()
				add(Assistant, string(encode(made)))
			}
		default:
			add(m.Role, m.Text)
		}
	}
	return out
}

// instruct adds to the system message, since many templates allow only one.
func instruct(messages []Message, instruction string) []Message {
	if len(messages) > 0 && messages[0].Role == System {
		instruction, messages = messages[0].Text+"\n\n"+instruction, messages[1:]
	}
	return append([]Message{{Role: System, Text: instruction}}, messages...)
}

// unfence removes the Markdown that an unconstrained model puts around JSON.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "```"); ok {
		if inner = strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"); json.Valid([]byte(inner)) {
			return strings.TrimSpace(inner)
		}
	}
	return text
}

// encode writes JSON for a model to read, so without escapes for HTML.
func encode(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only a malformed schema can fail, and sending it reports that
	return bytes.TrimSpace(b.Bytes())
}
