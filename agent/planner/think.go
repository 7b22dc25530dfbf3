package planner

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/gate"
	"errand/agent/model"
	"errand/agent/plan"
	"errand/tools"
)

var (
	//go:embed think.md
	thinkDoc string
	//go:embed think_prompt.md
	thinkPrompt string
)

// Thinker is the part of a call's host that think uses.
type Thinker interface {
	// Model returns the task's model, unless its owner has run out of tokens.
	Model(ctx context.Context) (*model.Client, error)
	Spend(model.Usage)
}

type thinkIn struct {
	Prompt string          `json:"prompt"`
	Input  json.RawMessage `json:"input,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"`
}

type thinkOut struct {
	Text  string `json:"text"`
	Value any    `json:"value,omitempty"`
}

func thinkTool() *tools.Tool {
	return tools.Define(tools.Spec[thinkIn, thinkOut]{
		Info: tools.Info{Name: gate.Think, Version: 1, Description: thinkDoc, Effect: tools.Pure, Slow: true},
		Refine: func(s *jsonschema.Schema) {
			s.Properties["input"] = &jsonschema.Schema{}
			s.Properties["schema"] = &jsonschema.Schema{Type: "object", Description: "JSON Schema of value"}
		},
		Assess: func(_ context.Context, _ *tools.Env, in thinkIn) (a tools.Assessment, err error) {
			if !tools.IsUnknown(string(in.Schema)) {
				_, err = in.schema()
			}
			return a, err
		},
		Run: think,
	})
}

func (in thinkIn) schema() (resolved *jsonschema.Resolved, err error) {
	if in.Schema == nil {
		return nil, nil
	}
	var schema jsonschema.Schema
	if err = json.Unmarshal(in.Schema, &schema); err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("schema is not a JSON Schema: %w", err)
	}
	return resolved, nil
}

func think(ctx context.Context, call *tools.Call, in thinkIn) (out thinkOut, err error) {
	host := call.Host.(Thinker)
	client, err := host.Model(ctx)
	if err != nil {
		return out, err
	}
	text := in.Prompt
	if input, _ := plan.DecodeValue(in.Input); input != nil {
		text += "\n\n<input>\n" + plan.Text(input) + "\n</input>"
	}
	request := model.Request{Messages: []model.Message{{Role: model.System, Text: thinkPrompt}, {Role: model.User, Text: text}}, OnText: call.Print}
	schema, err := in.schema()
	if err != nil {
		return out, err
	} else if schema != nil {
		request.Schema = schema.Schema()
	}
	// A value that does not fit the schema goes back once, with the fault named.
	for mended := false; ; mended = true {
		if size, room := request.Tokens(), client.Window()-replyRoom(client.Window()); size > room {
			return out, fmt.Errorf("the input is about %d tokens, past the limit of %d that the window of %s leaves (--model-context); split it with for_each",
				size, room, client.Name())
		}
		reply, err := client.Generate(ctx, request)
		host.Spend(reply.Usage)
		if err == nil && strings.TrimSpace(reply.Text) == "" {
			// A later step would take nothing for the result, and might write it over a file.
			err = tools.Transient(fmt.Errorf("the model %s replied with nothing", client.Name()))
		}
		if out.Text = reply.Text; err != nil || schema == nil {
			return out, err
		}
		if out.Value, err = valid(reply.Text, schema); err == nil {
			return out, nil
		} else if mended {
			return out, fmt.Errorf("the model's reply does not fit the schema: %w", err)
		}
		request.Messages = append(request.Messages, reply.Message(),
			model.Message{Role: model.User, Text: "That does not fit the schema: " + err.Error() + "\nReply with only the corrected JSON."})
	}
}

// valid returns the JSON in a reply, as it was written, if it fits the schema. Models like to put it in a code fence.
func valid(text string, schema *jsonschema.Resolved) (json.RawMessage, error) {
	whole := []byte(strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json"))
	var v any
	if err := json.Unmarshal(whole, &v); err != nil {
		return nil, err
	}
	return whole, schema.Validate(v)
}
