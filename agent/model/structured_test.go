package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/model"
	"errand/agent/model/modeltest"
)

func schemaOf(t testing.TB, text string) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func structured(t testing.TB, url string) *model.Client {
	return open(t, model.Config{Model: modeltest.Model, URL: url, Structured: true})
}

func TestRefusedToolsBecomeStructuredOutput(t *testing.T) {
	const move = `{"thought":"Sum them","call":{"name":"add","arguments":{"a":1}}}`
	for message, status := range map[string]int{
		"registry.ollama.ai/library/gemma3:1b does not support tools":          400,
		"tools param requires --jinja flag":                                    500,
		`"auto" tool choice requires --enable-auto-tool-choice to be set`:      400,
		"No endpoints found that support tool use.":                            404,
		"Function calling is not enabled for models/gemma-3":                   400,
		"Unsupported parameter: 'tools' is not supported with this model.":     400,
		"Unrecognized request argument supplied: tools":                        400,
		"Automatic parser generation failed: JSON schema conversion failed: …": 400,
	} {
		server := modeltest.New(t, modeltest.Error(status, message), modeltest.Text(move),
			modeltest.Text(`{"thought":"Done","call":{"name":"final_answer","arguments":{"text":"It is 2"}}}`))
		client := server.Client()
		first := generate(t, client, addition())
		if len(first.Calls) != 1 || first.Calls[0].ID == "" || first.Calls[0].Args != `{"a":1}` || first.Text != "" || first.Reasoning != "Sum them" {
			t.Fatalf("%s: %+v", message, first)
		}
		if second := generate(t, client, addition(first)); second.Text != "It is 2" || second.Calls != nil {
			t.Fatalf("%s: %+v", message, second)
		}
		last := server.Requests()[2]
		if m := last.Messages; last.Tools != nil || last.Schema == nil || len(m) != 4 || !strings.Contains(m[0].Text, "add()\n  Adds.") ||
			m[2].Text != move || m[3].Role != model.User || m[3].Text != "Result of add:\n2" {
			t.Fatalf("%s: sent %s", message, last.Body)
		}
	}
}

func TestMoveSchemaHoldsEachFunctionToItsParameters(t *testing.T) {
	server := modeltest.New(t, modeltest.Text("ok"))
	request := addition()
	request.Functions = append(request.Functions, model.Function{Name: "plan", Parameters: schemaOf(t,
		`{"properties":{"step":{"$ref":"#/$defs/step"},"input":true},"required":["step"],"$defs":{"step":{"type":"integer"}}}`)})
	generate(t, structured(t, server.URL), request)
	sent := string(server.Requests()[0].Schema)
	if strings.Index(sent, `"thought"`) > strings.Index(sent, `"call"`) || strings.Index(sent, `"name"`) > strings.Index(sent, `"arguments"`) {
		t.Errorf("keys are out of order in %s", sent)
	}
	schema, err := schemaOf(t, sent).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for call, valid := range map[string]bool{
		`{"name":"plan","arguments":{"step":1,"input":[["x"]]}}`: true,
		`{"name":"final_answer","arguments":{"text":"hi"}}`:      true,
		`{"name":"plan","arguments":{"step":"one"}}`:             false,
		`{"name":"plan","arguments":{"text":"hi"}}`:              false,
		`{"name":"other","arguments":{}}`:                        false,
	} {
		var move any
		if err := json.Unmarshal([]byte(`{"thought":"","call":`+call+`}`), &move); err != nil || (schema.Validate(move) == nil) != valid {
			t.Errorf("%s: want valid = %v", call, valid)
		}
	}
}

func TestMovesFromAnUnconstrainedModel(t *testing.T) {
	for written, want := range map[string]string{
		"Hello!": "Hello!",
		"```json\n" + `{"call":{"arguments":{"text":"Hi"},"name":"final_answer"},"thought":"x"}` + "\n```": "Hi",
		`{"thought":"x","call":{"name":"add","arguments":{`:                                                "",
		`Sure: {"thought":"x","call":{"name":"add","arguments":{}}}`:                                       "",
		`{"thought":"x","call":{"name":"final_answer","arguments":{"answer":"Hi"}}}`:                       "",
		`{"answer":"Hi"}`: "",
	} {
		streamed, request := "", addition()
		request.OnText = func(s string) { streamed += s }
		reply, err := structured(t, modeltest.New(t, modeltest.Text(written)).URL).Generate(t.Context(), request)
		if reply.Text != want || streamed != want || reply.Calls != nil || transient(err) != (want == "") {
			t.Errorf("%s: %+v, streamed %q, %v", written, reply, streamed, err)
		}
	}
}

func TestStructuredAnswerStreams(t *testing.T) {
	reply, hold := modeltest.Hang(modeltest.Text(`{"thought":"Easy","call":{"name":"final_answer","arguments":{"text":"Hello`))
	pieces, request := make(chan string, 2), addition()
	request.OnText = func(s string) { pieces <- s }
	request.OnThought = request.OnText
	result := start(t.Context(), structured(t, modeltest.New(t, reply).URL), request)
	if got := <-pieces + <-pieces; got != "EasyHello" {
		t.Errorf("streamed %q", got)
	}
	hold.Release()
	if err := <-result; !transient(err) {
		t.Errorf("unfinished JSON gave %v", err)
	}
}

func TestSchemaGoesToEachProvider(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"type":"integer"}}}`
	request := ask("Count")
	request.Schema = schemaOf(t, schema)
	for _, c := range turns {
		want, ok := map[string][2]string{
			"deepseek/m":  {"response_format", `{"type":"json_object"}`},
			"ollama/m":    {"format", schema},
			"anthropic/m": {"output_config", `{"format":{"type":"json_schema","schema":` + schema + `}}`},
			"openai/m":    {"text", `{"format":{"type":"json_schema","name":"reply","strict":false,"schema":` + schema + `}}`},
		}[c.model]
		if !ok {
			want = [2]string{"response_format", `{"type":"json_schema","json_schema":{"name":"reply","schema":` + schema + `}}`}
		}
		// A refused schema still reaches the model in the prompt, and the next one is tried again.
		server := serve(t, refusal(400, "text.format: invalid schema"), c.reply)
		client := server.client(t, c.model)
		generate(t, client, request)
		generate(t, client, request)
		sameJSON(t, want[1], server.sent(t, 2, want[0]))
		if server.sent(t, 1, want[0]) != "" || !strings.Contains(server.bodies[1], `\"integer\"`) {
			t.Errorf("%s: after a refusal, sent %s", c.model, server.bodies[1])
		}
	}
}

func TestAnyValueIsNeverSentAsTrue(t *testing.T) {
	const text = `{"type":"object","properties":{"input":true,"list":{"type":"array","items":true}}}`
	server := modeltest.New(t, modeltest.Text("ok"), modeltest.Text("```json\n{}\n```"))
	schema, request := schemaOf(t, text), ask("hi")
	request.Functions = []model.Function{{Name: "f", Parameters: schema}}
	generate(t, server.Client(), request)
	request.Functions, request.Schema = nil, schema
	if reply := generate(t, server.Client(), request); reply.Text != "{}" {
		t.Errorf("text %q", reply.Text)
	}
	for _, r := range server.Requests() {
		if body := string(r.Body); strings.Contains(body, `"input":true`) || strings.Contains(body, `"items":true`) {
			t.Errorf("sent %s", body)
		}
	}
	after, _ := json.Marshal(schema)
	sameJSON(t, text, string(after))
}
