package backend

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"
)

type doerFunc func(*http.Request) (*http.Response, error)

func (f doerFunc) Do(r *http.Request) (*http.Response, error) { return f(r) }

// bare runs langchaingo's client as it comes.
func bare(ctx context.Context, status int, body string) (choice *llms.ContentChoice, sent string, err error) {
	llm, err := openai.New(openai.WithModel("m"), openai.WithToken("k"), openai.WithHTTPClient(doerFunc(func(r *http.Request) (*http.Response, error) {
		data, _ := io.ReadAll(r.Body)
		sent = string(data)
		return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {"77"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
	})))
	if err != nil {
		return nil, "", err
	}
	response, err := llm.GenerateContent(ctx, []llms.MessageContent{llms.TextParts(llms.ChatMessageTypeHuman, "hi")},
		llms.WithStreamingFunc(func(context.Context, []byte) error { return nil }))
	if err != nil {
		return nil, sent, err
	}
	return response.Choices[0], sent, nil
}

// Each case shows a fault of langchaingo's client, and that Chat lacks it. When none is left, chatDoer can go.
func TestWhyTheStreamIsOurs(t *testing.T) {
	delta := func(d string) string { return `data: {"choices":[{"delta":` + d + "}]}\n\n" }
	const end = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	failed := func(_ *llms.ContentChoice, err error) bool { return err != nil }
	for name, c := range map[string]struct {
		body  string
		right func(*llms.ContentChoice, error) bool
	}{
		"cut stream":        {delta(`{"content":"Half"}`), failed},
		"error in a stream": {delta(`{"content":"Half"}`) + `data: {"error":{"message":"overloaded"}}` + "\n\n" + end, failed},
		"garbled event":     {delta(`{"content":"Do "}`) + delta(`{"content":"not `) + delta(`{"content":"go"}`) + end, failed},
		"long line": {delta(`{"content":"`+strings.Repeat("x", 100_000)+`"}`) + end,
			func(c *llms.ContentChoice, err error) bool { return err == nil && len(c.Content) == 100_000 }},
		"reasoning field": {delta(`{"reasoning":"hm"}`) + end,
			func(c *llms.ContentChoice, err error) bool { return err == nil && c.ReasoningContent == "hm" }},
		"interleaved calls": {
			delta(`{"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f"}},{"index":1,"id":"b","type":"function","function":{"name":"g"}}]}`) +
				delta(`{"tool_calls":[{"index":0,"function":{"arguments":"[0]"}}]}`) + delta(`{"tool_calls":[{"index":1,"function":{"arguments":"[1]"}}]}`) + end,
			func(c *llms.ContentChoice, err error) bool {
				return err == nil && c.ToolCalls[0].FunctionCall.Arguments == "[0]" && c.ToolCalls[1].FunctionCall.Arguments == "[1]"
			}},
	} {
		if choice, _, err := bare(t.Context(), http.StatusOK, c.body); c.right(choice, err) {
			t.Errorf("%s: langchaingo now gets this right", name)
		}
		if choice, err := play(t, Chat, http.StatusOK, strings.NewReader(c.body)); !c.right(choice, err) {
			t.Errorf("%s: got %+v, %v", name, choice, err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, sent, err := bare(cancelled, http.StatusOK, delta(`{"content":"Half"}`)); err != nil || !strings.Contains(sent, `"temperature":0`) {
		t.Errorf("langchaingo now reports a cancel (%v), or sends no temperature (%s)", err, sent)
	}
	if _, _, err := bare(t.Context(), http.StatusTooManyRequests, "{}"); err == nil || strings.Contains(err.Error(), "77") {
		t.Errorf("langchaingo now passes on Retry-After: %v", err)
	}
}
