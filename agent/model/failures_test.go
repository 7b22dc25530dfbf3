package model_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"errand/agent/model"
	"errand/tools"
)

func TestFailuresThatMayPass(t *testing.T) {
	for name, c := range map[string]struct {
		model string
		answer
		wait time.Duration
	}{
		"rate limit":   {"compatible/m", answer{429, http.Header{"Retry-After": {"7"}}, "maximum context length per minute"}, 7 * time.Second},
		"milliseconds": {"openai/m", answer{429, http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}, "{}"}, 250 * time.Millisecond},
		"past date":    {"openai/m", answer{503, http.Header{"Retry-After": {"Sun, 06 Nov 1994 08:49:37 GMT"}}, ""}, 0},
		"quota by the minute": {"gemini/m", answer{status: 429,
			body: `[{"error":{"message":"You exceeded your current quota","details":[{"retryDelay": "26s"}]}}]`}, 26 * time.Second},
		"proxy's page":      {"compatible/m", answer{status: 502, body: "<html>Bad gateway</html>"}, 0},
		"overloaded":        {"anthropic/m", events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), 0},
		"runner died":       {"ollama/m", answer{body: `{"message":{"content":"a"}}` + "\n" + `{"error":"runner stopped"}`}, 0},
		"failed response":   {"openai/m", events(`{"type":"response.failed","response":{"error":{"message":"oops"}}}`), 0},
		"error event":       {"openai/m", events(`{"type":"error","message":"oops"}`, `{"type":"response.completed"}`), 0},
		"cut response":      {"openai/m", events(item(`{"type":"function_call","name":"f","arguments":"{}"}`)), 0},
		"stopped response":  {"openai/m", events(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"steered"}}}`), 0},
		"closed by a proxy": {"compatible/m", events(`{"choices":[{"delta":{"content":"Half"}}]}`, "[DONE]"), 0},
	} {
		server := serve(t, c.answer)
		reply, err := server.client(t, c.model).Generate(t.Context(), ask("hi"))
		if passing, ok := errors.AsType[*tools.TransientError](err); !ok || passing.RetryAfter != c.wait || reply.Calls != nil || len(server.bodies) != 1 {
			t.Errorf("%s: %#v after %d requests, with calls %v", name, err, len(server.bodies), reply.Calls)
		}
	}
}

func TestFailuresThatNeedAPerson(t *testing.T) {
	for _, c := range []struct {
		model string
		answer
		want string
	}{
		{"openai/m", refusal(401, "Incorrect API key provided: secret-key"), "ERRAND_MODEL_KEY or the settings; the server said (HTTP 401): Incorrect API key provided: [key]"},
		{"gemini/m", answer{status: 400, body: `[{"error":{"message":"API key not valid."}}]`}, "did not accept the key"},
		{"openai/m", answer{status: 429, body: `{"error":{"message":"You exceeded your quota","code":"insufficient_quota"}}`}, "no credit"},
		{"openai/m", events(`{"type":"error","error":{"message":"You exceeded your quota","code":"insufficient_quota"}}`), "no credit"},
		{"anthropic/m", refusal(400, "Your credit balance is too low"), "no credit"},
		{"deepseek/m", refusal(402, "Insufficient Balance"), "no credit"},
		{"deepseek/m", refusal(400, "Model Not Exist"), "check --model"},
		{"ollama/qwen3:8b", answer{status: 404, body: `{"error":"model 'qwen3:8b' not found"}`}, "ollama pull qwen3:8b"},
		{"openrouter/m", answer{status: 400, body: `{"error":{"message":"Provider returned error","metadata":{"raw":"bad role"}}}`}, "bad role"},
		{"compatible/m", answer{body: "<!doctype html>"}, "web page"},
		{"compatible/m", events(`{"choices":[{"finish_reason":"content_filter"}]}`, "[DONE]"), "withheld"},
		{"compatible/m", refusal(400, "tools[0].function.parameters: oneOf is not supported"), "oneOf"},
	} {
		server := serve(t, c.answer)
		_, err := server.client(t, c.model).Generate(t.Context(), addition())
		if err == nil || transient(err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret-key") || len(server.bodies) != 1 {
			t.Errorf("%s after %d requests: %v, want %q", c.model, len(server.bodies), err, c.want)
		}
	}
}

func TestTooLongTeachesTheWindow(t *testing.T) {
	for body, window := range map[string]int{
		`{"error":{"message":"This model's maximum context length is 4096 tokens."}}`:                                     4096,
		`{"error":{"message":"prompt is too long: 9000 tokens \u003e 8000 maximum"}}`:                                     8000,
		`{"error":{"message":"request (9000 tokens) exceeds the available context size (2048 tokens)","n_ctx":2048}}`:     2048,
		`[{"error":{"message":"The input token count (9000) exceeds the maximum number of tokens allowed (8192)."}}]`:     8192,
		`{"error":{"message":"Your input exceeds the context window of this model.","code":"context_length_exceeded"}}`:   16384,
		`{"object":"error","message":"Prompt contains 9000 tokens, too large for model with 512 maximum context length"}`: 512,
		`{"error":{"message":"This model's maximum context length is 1048565 tokens."}}`:                                  16384,
	} {
		client := serve(t, answer{status: 400, body: body}).client(t, "compatible/m")
		if _, err := client.Generate(t.Context(), ask("hi")); !errors.Is(err, model.ErrTooLong) || client.Window() != window {
			t.Errorf("%s: window %d, %v", body, client.Window(), err)
		}
	}
}

func TestUnfinishedRepliesGiveNoCalls(t *testing.T) {
	for _, c := range []struct {
		model string
		answer
	}{
		{"compatible/m", events(`{"choices":[{"delta":{"tool_calls":[`+chatCall+`}]},"finish_reason":"length"}]}`, "[DONE]")},
		{"anthropic/m", events(block(`{"type":"tool_use","name":"f"}`), `{"delta":{"stop_reason":"max_tokens"}}`, `{"type":"message_stop"}`)},
		{"openai/m", events(item(`{"type":"function_call","name":"f"}`), `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`)},
		{"ollama/m", answer{body: `{"message":{"tool_calls":[{"function":{"name":"f"}}]},"done":true,"done_reason":"length"}`}},
		{"ollama/endless", answer{body: strings.Repeat(`{"message":{"content":"`+strings.Repeat("x", 1<<20)+`"}}`, 5) + `{"done":true}`}},
		{"ollama/calling", answer{body: strings.Repeat(`{"message":{"tool_calls":[{"function":{"name":"f"}}]}}`, 300) + `{"done":true}`}},
	} {
		reply, err := serve(t, c.answer).client(t, c.model).Generate(t.Context(), ask("hi"))
		if !errors.Is(err, model.ErrLength) || transient(err) || reply.Calls != nil || reply.Usage.Output == 0 {
			t.Errorf("%s: %v, with %d calls and usage %+v", c.model, err, len(reply.Calls), reply.Usage)
		}
	}
}

func TestServerThatIsDown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	client := open(t, model.Config{Model: "compatible/m", URL: server.URL + "/v1?key=hidden"})
	for range 2 { // a dropped connection, then a refused one
		if _, err := client.Generate(t.Context(), ask("hi")); !transient(err) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v", err)
		}
		server.Close()
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, chat())
	server := serve(t, answer{status: 307, header: http.Header{"Location": {elsewhere.url}}})
	if _, err := server.client(t, "anthropic/m").Generate(t.Context(), ask("hi")); err == nil || transient(err) || len(elsewhere.requests) > 0 {
		t.Errorf("%v, and %d requests went elsewhere", err, len(elsewhere.requests))
	}
}
