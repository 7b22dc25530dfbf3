package model_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"errand/agent/model"
)

// TestLive checks a real server. docs/models.md says how to run it.
func TestLive(t *testing.T) {
	config := model.Config{Model: os.Getenv("ERRAND_TEST_MODEL"), URL: os.Getenv("ERRAND_TEST_MODEL_URL"), Key: os.Getenv("ERRAND_TEST_MODEL_KEY")}
	if config.Model == "" {
		t.Skip("set ERRAND_TEST_MODEL to try a real model")
	}
	t.Run("text", func(t *testing.T) {
		streamed, request := "", ask("What is the capital of France?")
		request.OnText = func(s string) { streamed += s }
		if reply := generate(t, open(t, config), request); !strings.Contains(reply.Text, "Paris") || streamed != reply.Text {
			t.Errorf("got %+v, streamed %q", reply, streamed)
		}
	})
	t.Run("schema", func(t *testing.T) {
		request := ask("What is the capital of France?")
		request.Schema = schemaOf(t, `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`)
		var value struct{ City string }
		if reply := generate(t, open(t, config), request); json.Unmarshal([]byte(reply.Text), &value) != nil || value.City == "" {
			t.Errorf("got %+v", reply)
		}
	})
	for name, structured := range map[string]bool{"tools": false, "structured": true} {
		t.Run(name, func(t *testing.T) {
			config.Structured = structured
			client := open(t, config)
			request := model.Request{Functions: []model.Function{{Name: "weather", Description: "Gets the weather in a city.", Parameters: schemaOf(t,
				`{"properties":{"city":{"type":"string"},"options":true},"required":["city"],"additionalProperties":false}`)}}}
			say := func(messages ...model.Message) { request.Messages = append(request.Messages, messages...) }
			answer := func(reply model.Reply) {
				say(reply.Message())
				for _, call := range reply.Calls {
					say(model.Message{Role: model.Tool, CallID: call.ID, Name: call.Name, Text: "sunny"})
				}
			}
			for _, city := range []string{"Rome", "Lima"} { // turns by another model, which the smallest also need as examples
				say(model.Message{Role: model.User, Text: "Weather in " + city + "?"})
				answer(model.Reply{Calls: []model.Call{{ID: "call0" + city, Name: "weather", Args: `{"city":"` + city + `"}`}}})
				answer(model.Reply{Text: "It is sunny in " + city + "."})
			}
			say(model.Message{Role: model.User, Text: "Weather in Oslo?"})
			reply := generate(t, client, request)
			if len(reply.Calls) == 0 || reply.Calls[0].Name != "weather" || !strings.Contains(reply.Calls[0].Args, "Oslo") {
				t.Fatalf("got %+v", reply)
			}
			answer(reply)
			last := generate(t, client, request)
			t.Logf("%+v, then %q; the prompt took %d tokens, estimated at %d", reply.Calls, last.Text, last.Usage.Input, request.Tokens())
		})
	}
}
