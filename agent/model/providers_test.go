package model_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"errand/agent/model"
)

// The streams in this file are written from the providers' documentation and SDKs. They are not recordings.

func chat(deltas ...string) answer {
	for i, delta := range deltas {
		deltas[i] = `{"choices":[{"delta":` + delta + `}]}`
	}
	return events(append(deltas, `{"choices":[{"finish_reason":"stop"}]}`, "[DONE]")...)
}

func block(start string, deltas ...string) string {
	text := `{"type":"content_block_start","content_block":` + start + "}\n\ndata: "
	for _, delta := range deltas {
		text += `{"type":"content_block_delta","delta":` + delta + "}\n\ndata: "
	}
	return text + `{"type":"content_block_stop"}`
}

func item(json string) string { return `{"type":"response.output_item.done","item":` + json + `}` }

const chatCall = `{"id":"c1","type":"function","function":{"name":"add","arguments":"{\"a\":1}"}`

// Each provider replies with the reasoning "Hm", the text "So" and a call of add, and is then sent that turn back.
var turns = []struct {
	model, path string
	reply       answer
	field, back string
}{
	{"deepseek/m", "/chat/completions", chat(`{"reasoning_content":"Hm"}`, `{"content":"So","tool_calls":[`+chatCall+`}]}`), "messages",
		`[{"role":"system","content":"Be brief"},{"role":"user","content":"Add"},
		{"role":"assistant","content":"So","reasoning_content":"Hm","tool_calls":[` + chatCall + `}]},
		{"role":"tool","tool_call_id":"c1","content":"2"}]`},
	{"gemini/m", "/chat/completions", chat(`{"content":"<thought>Hm"}`, `{"content":"</thought>So"}`,
		`{"tool_calls":[`+chatCall+`,"extra_content":{"google":{"thought_signature":"SIGNED"}}}]}`), "messages",
		`[{"role":"system","content":"Be brief"},{"role":"user","content":"Add"},
		{"role":"assistant","content":"So","tool_calls":[` + chatCall + `,"extra_content":{"google":{"thought_signature":"SIGNED"}}}]},
		{"role":"tool","tool_call_id":"c1","content":"2"}]`},
	{"openrouter/a/m", "/chat/completions", chat(`{"reasoning":"H","reasoning_details":[{"type":"reasoning.text","text":"H","index":0}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","signature":"SIGNED","index":0},{"type":"reasoning.encrypted","data":"x"}]}`,
		`{"content":"So","tool_calls":[`+chatCall+`}]}`), "messages",
		`[{"role":"system","content":"Be brief"},{"role":"user","content":"Add"},
		{"role":"assistant","content":"So","tool_calls":[` + chatCall + `}],"reasoning_details":[
			{"type":"reasoning.text","text":"Hm","signature":"SIGNED","index":0},{"type":"reasoning.encrypted","data":"x"}]},
		{"role":"tool","tool_call_id":"c1","content":"2"}]`},
	{"compatible/mistral", "/chat/completions", chat(`{"content":[{"type":"thinking","thinking":[{"text":"Hm"}]},{"type":"text","text":"So"}]}`,
		`{"tool_calls":[`+chatCall+`}]}`), "messages",
		`[{"role":"system","content":"Be brief"},{"role":"user","content":"Add"},
		{"role":"assistant","content":"So","tool_calls":[` + chatCall + `}]},{"role":"tool","tool_call_id":"c1","content":"2"}]`},
	{"ollama/m", "/api/chat", answer{body: `{"message":{"thinking":"Hm"}}
		{"message":{"content":"So","tool_calls":[{"id":"c1","function":{"name":"add","arguments":{"a":1}}}]},"done":true}`}, "messages",
		`[{"role":"system","content":"Be brief"},{"role":"user","content":"Add"},
		{"role":"assistant","content":"So","thinking":"Hm","tool_calls":[{"id":"c1","function":{"name":"add","arguments":{"a":1}}}]},
		{"role":"tool","tool_name":"add","tool_call_id":"c1","content":"2"}]`},
	{"anthropic/m", "/v1/messages", events(block(`{"type":"thinking"}`, `{"thinking":"Hm"}`, `{"signature":"SIGNED"}`),
		block(`{"type":"text"}`, `{"text":"So"}`), block(`{"type":"redacted_thinking","data":"x"}`),
		block(`{"type":"tool_use","id":"c1","name":"add","input":{}}`, `{"partial_json":"{\"a\":1}"}`),
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`), "messages",
		`[{"role":"user","content":[{"type":"text","text":"Add"}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"Hm","signature":"SIGNED"},{"type":"text","text":"So"},
			{"type":"redacted_thinking","data":"x"},{"type":"tool_use","id":"c1","name":"add","input":{"a":1}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"2","cache_control":{"type":"ephemeral"}}]}]`},
	{"openai/m", "/v1/responses", events(`{"type":"response.created","response":{"error":null}}`,
		`{"type":"response.reasoning_summary_text.delta","delta":"Hm"}`, item(`{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"SIGNED"}`),
		`{"type":"response.output_text.delta","delta":"So"}`, item(`{"type":"message","id":"msg","phase":"commentary"}`),
		item(`{"type":"function_call","id":"fc","call_id":"c1","name":"add","arguments":"{\"a\":1}"}`), `{"type":"response.completed"}`), "input",
		`[{"type":"message","role":"system","content":"Be brief"},{"type":"message","role":"user","content":"Add"},
		{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"SIGNED"},
		{"type":"message","id":"msg","role":"assistant","status":"completed","phase":"commentary","content":[{"type":"output_text","text":"So","annotations":[]}]},
		{"type":"function_call","id":"fc","call_id":"c1","name":"add","arguments":"{\"a\":1}"},{"type":"function_call_output","call_id":"c1","output":"2"}]`},
}

func addition(after ...model.Reply) model.Request {
	r := model.Request{
		Messages:  []model.Message{{Role: model.System, Text: "Be brief"}, {Role: model.User, Text: "Add"}},
		Functions: []model.Function{{Name: "add", Description: "Adds."}},
	}
	for _, reply := range after {
		r.Messages = append(r.Messages, reply.Message())
		for _, call := range reply.Calls {
			r.Messages = append(r.Messages, model.Message{Role: model.Tool, CallID: call.ID, Name: call.Name, Text: "2"})
		}
	}
	return r
}

func TestTurnsGoBackAsEachProviderAsks(t *testing.T) {
	for _, c := range turns {
		t.Run(c.model, func(t *testing.T) {
			server := serve(t, c.reply)
			reply := generate(t, server.client(t, c.model), addition())
			want := model.Reply{Text: "So", Reasoning: "Hm", Calls: []model.Call{{ID: "c1", Name: "add", Args: `{"a":1}`}}}
			if diff := cmp.Diff(want, reply, cmpopts.IgnoreFields(want, "Usage", "Finish", "Opaque")); diff != "" {
				t.Fatalf("-want +got:\n%s", diff)
			}
			var journalled model.Reply
			if data, err := json.Marshal(reply); err != nil || json.Unmarshal(data, &journalled) != nil {
				t.Fatal("the reply cannot be journalled: ", err)
			}
			generate(t, server.client(t, c.model), addition(journalled))
			sameJSON(t, c.back, server.sent(t, 1, c.field))
			if r := server.requests[1]; r.URL.Path != c.path || !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), "secret-key") {
				t.Errorf("sent to %s with %v", r.URL.Path, r.Header)
			}
			if !strings.Contains(server.sent(t, 1, "tools"), `"properties":{}`) || server.sent(t, 1, "temperature")+server.sent(t, 1, "max_completion_tokens") != "" {
				t.Errorf("no parameters, or a setting that nobody asked for, in %s", server.bodies[1])
			}

			// Any other model takes the same turn, bad arguments and all, and none of what was signed.
			journalled.Calls[0].Args = `{"a":`
			for _, other := range turns {
				server := serve(t, other.reply)
				generate(t, server.client(t, other.model+"2"), addition(journalled))
				if body := server.bodies[0]; strings.Contains(body, "SIGNED") || strings.Contains(body, "Hm") || !strings.Contains(body, "invalid_arguments") {
					t.Errorf("%s was sent %s", other.model, body)
				}
			}
		})
	}
}

func TestFieldsOfEachProvider(t *testing.T) {
	foreign := model.Reply{Calls: []model.Call{{ID: "functions.add:0", Name: "add", Args: "{}"}, {ID: "b", Name: "add", Args: "{}"}}}
	for _, c := range turns {
		server := serve(t, c.reply)
		generate(t, server.client(t, c.model), addition(foreign))
		for _, want := range map[string][]string{
			"deepseek/m": {`"reasoning_content":""`, `"include_usage":true`},
			"gemini/m":   {`"skip_thought_signature_validator"`, `"include_thoughts":true`},
			"ollama/m":   {`"num_ctx":16384`, `"truncate":false`},
			"openai/m":   {`"store":false`, `"strict":false`},
			"anthropic/m": {`"system":[{"cache_control":{"type":"ephemeral"},"text":"Be brief"`, `"tools":[{"cache_control"`,
				`"tool_use_id":"functions_add_0","type":"tool_result"},{`},
		}[c.model] {
			if !strings.Contains(server.bodies[0], want) {
				t.Errorf("%s: no %s in %s", c.model, want, server.bodies[0])
			}
		}
	}
}

func TestCallsThatShareAnIndexOrAnID(t *testing.T) {
	whole := func(id, n string) string {
		return `{"tool_calls":[{"id":"` + id + `","function":{"name":"add","arguments":{"a":` + n + `}}}]}`
	}
	for _, ids := range [][2]string{{"", ""}, {"x", "y"}, {"x", "x"}} {
		calls := generate(t, serve(t, chat(whole(ids[0], "1"), whole(ids[1], "2"))).client(t, "gemini/m"), addition()).Calls
		if len(calls) != 2 || calls[0].Args != `{"a":1}` || calls[1].Args != `{"a":2}` || calls[0].ID == calls[1].ID {
			t.Errorf("ids %q: %+v", ids, calls)
		}
	}
}

func TestAnthropicCountsCachedTokens(t *testing.T) {
	server := serve(t, events(`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":7}}`, `{"type":"message_stop"}`))
	if usage := generate(t, server.client(t, "anthropic/m"), ask("hi")).Usage; usage != (model.Usage{Input: 321, Output: 7}) {
		t.Errorf("usage %+v", usage)
	}
}

func refusal(status int, message string) answer {
	return answer{status: status, body: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
}

func TestRefusedExtrasAreDroppedAndRemembered(t *testing.T) {
	for _, c := range turns {
		extra, ok := map[string][2]string{
			"anthropic/m":        {"thinking", "adaptive thinking is not supported on this model"},
			"openai/m":           {"reasoning", "Your organization must be verified to generate reasoning summaries."},
			"gemini/m":           {"extra_body", "Thinking is not enabled for this model"},
			"compatible/mistral": {"stream_options", "Unrecognized request argument supplied: stream_options"},
		}[c.model]
		if !ok {
			continue
		}
		server := serve(t, refusal(400, extra[1]), c.reply)
		client := server.client(t, c.model)
		generate(t, client, addition())
		generate(t, client, addition())
		if len(server.bodies) != 3 || server.sent(t, 0, extra[0]) == "" || server.sent(t, 1, extra[0])+server.sent(t, 2, extra[0]) != "" {
			t.Errorf("%s was sent %q", c.model, server.bodies)
		}
	}
}

func TestStaleSignaturesAreLeftOut(t *testing.T) {
	c := turns[5]
	server := serve(t, c.reply, refusal(400, "messages.1.content.0: Invalid `signature` in `thinking` block."), c.reply)
	client := server.client(t, c.model)
	generate(t, client, addition(generate(t, client, addition())))
	if len(server.bodies) != 3 || !strings.Contains(server.bodies[1], "SIGNED") || strings.Contains(server.bodies[2], "SIGNED") {
		t.Errorf("sent %q", server.bodies)
	}
}
