package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tmc/langchaingo/llms"

	"errand/tools"
)

// Failures that a caller can do something about.
var (
	ErrTooLong = errors.New("the prompt is longer than the model's window")
	ErrLength  = errors.New("its reply was cut off at the limit on length")
	ErrNoTools = errors.New("it does not take function tools")
)

// TooLongError is ErrTooLong with the window that the provider stated, or 0.
type TooLongError struct{ Window int }

func (e *TooLongError) Error() string { return ErrTooLong.Error() }
func (e *TooLongError) Unwrap() error { return ErrTooLong }

// failure is a provider's complaint.
type failure struct {
	status  int // 0 inside a stream
	header  http.Header
	message string
	body    string // all of it, in lower case
}

// parseFailure finds the error in a body or an event, in any provider's shape. It returns nil if there is none.
func parseFailure(data []byte) *failure {
	var v struct {
		Type, Object, Message any
		Error                 json.RawMessage
		Response              struct{ Error json.RawMessage }
	}
	if !bytes.Contains(data, []byte(`"error"`)) || json.Unmarshal(bytes.Trim(data, "[]"+blank), &v) != nil { // Gemini sends a list of one
		return nil
	}
	f := &failure{body: strings.ToLower(string(data))}
	for _, raw := range []json.RawMessage{v.Error, v.Response.Error} {
		var detail struct {
			Message  string
			Metadata struct{ Raw string } // OpenRouter's copy of what its own provider said
		}
		if json.Unmarshal(raw, &f.message) != nil && len(raw) > len("{}") {
			_ = json.Unmarshal(raw, &detail)
			f.message = cmp.Or(strings.TrimSpace(detail.Message+" "+detail.Metadata.Raw), string(raw))
		}
	}
	if f.message == "" && (v.Type == "error" || v.Object == "error") {
		f.message = fmt.Sprint(v.Message)
	}
	if f.message == "" {
		return nil
	}
	return f
}

func readFailure(response *http.Response) *failure {
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	f := cmp.Or(parseFailure(data), &failure{message: string(data), body: strings.ToLower(string(data))})
	f.status, f.header = response.StatusCode, response.Header
	return f
}

func (f *failure) says(words string) bool { return strings.Contains(f.body, words) }

func (f *failure) saysAny(words ...string) bool { return slices.ContainsFunc(words, f.says) }

func (f *failure) badRequest() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// find returns the first group that a pattern captures in the body. Failures are rare, so patterns are compiled here.
func (f *failure) find(pattern string) string {
	if groups := regexp.MustCompile(pattern).FindStringSubmatch(f.body); groups != nil {
		return cmp.Or(groups[1:]...)
	}
	return ""
}

// classify decides what a complaint means. Providers agree on neither statuses nor codes, so it reads their words too.
func (m *Model) classify(f *failure) error {
	said := strings.Join(strings.Fields(f.message), " ")
	if len(m.Key) >= 8 { // shorter ones are placeholders, such as "none"
		said = strings.ReplaceAll(said, m.Key, "[key]")
	}
	if said = fmt.Sprintf("the server said: %.500s", said); f.status != 0 {
		said = strings.Replace(said, "said", fmt.Sprintf("said (HTTP %d)", f.status), 1)
	}
	limited := f.status == http.StatusTooManyRequests
	switch {
	case f.status == http.StatusPaymentRequired, f.saysAny("insufficient_quota", "credit balance is too low"):
		return fmt.Errorf("the account has no credit; add some, or choose another --model; %s", said)
	case f.status == http.StatusUnauthorized, f.saysAny("api key not valid", "api_key_invalid", "valid api key"):
		return fmt.Errorf("%s did not accept the key; set a valid one in ERRAND_MODEL_KEY or the settings; %s", m.URL.Host, said)
	case !limited && f.saysAny("context_length_exceeded", "maximum context length", "prompt is too long", "exceeds the context",
		"exceed context limit", "exceeds the available context", "exceeds the maximum number of tokens", "maximum prompt length",
		"context length of only", "longer than the context length"), f.status == http.StatusRequestEntityTooLarge:
		window, _ := strconv.Atoi(f.find(`(?:(?:context|prompt) length (?:is|of only)|"n_ctx":|tokens allowed|tokens (?:>|\\u003e)) ?\(?(\d+)|(\d+) maximum context`))
		return fmt.Errorf("%w; %s", &TooLongError{Window: window}, said)
	case !limited && f.saysAny("not support tools", "support tool use", "--jinja", "--enable-auto-tool-choice", "unsupported param: tools",
		"tools are not supported", "tools is not supported", "tool calling is not supported", "`tool calling` is not supported",
		"tool use is not supported", "not support function calling", "not support tool calling", "function calling is not enabled",
		"function calling is not supported", "'tools' is not supported", "argument supplied: tools"):
		return fmt.Errorf("%w; %s", ErrNoTools, said)
	case f.status == 0, limited, f.status == http.StatusRequestTimeout, f.status == http.StatusConflict, f.status >= 500:
		return &tools.TransientError{Err: errors.New(said), RetryAfter: f.retryAfter()}
	case f.status == http.StatusNotFound && m.Provider == "ollama":
		return fmt.Errorf("run `ollama pull %s`, or check --model and --model-url; %s", m.Name, said)
	case f.status == http.StatusNotFound, f.saysAny("model_not_found", "model not exist", "not a valid model", "invalid model"):
		return fmt.Errorf("%s does not know it; check --model and --model-url; %s", m.URL.Host, said)
	case f.status == http.StatusForbidden:
		return fmt.Errorf("check that the key in ERRAND_MODEL_KEY or the settings may use it; %s", said)
	case f.status < http.StatusBadRequest:
		return fmt.Errorf("%s redirects elsewhere (HTTP %d); set --model-url to the final address", m.URL.Host, f.status)
	}
	return fmt.Errorf("the request was refused; %s", said)
}

func (f *failure) retryAfter() time.Duration {
	if at, err := http.ParseTime(f.header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	for _, text := range []string{f.header.Get("Retry-After-Ms") + "ms", f.header.Get("Retry-After") + "s", f.find(`"retrydelay": ?"([\d.]+s)"`)} {
		if delay, err := time.ParseDuration(text); err == nil && delay > 0 {
			return delay
		}
	}
	return 0
}

// checkFinish refuses a reply that arrived whole but that the model did not finish.
func checkFinish(choice *llms.ContentChoice) error {
	switch reason := strings.ToLower(choice.StopReason); {
	case slices.Contains([]string{"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}, reason):
		return fmt.Errorf("%w; ask for less at a time, or raise --model-context or the server's own limit", ErrLength)
	case strings.HasPrefix(reason, "content_filter"), reason == "refusal":
		return fmt.Errorf("the provider withheld its reply (%s); reword the request, or choose another model", choice.StopReason)
	case slices.Contains([]string{"", "error", "failed", "abort", "incomplete", "pause_turn", "insufficient_system_resource"}, reason), strings.Contains(reason, "malformed"):
		return tools.Transient(fmt.Errorf("its reply broke off (finish reason %q)", choice.StopReason))
	}
	return nil
}

// named says which model failed, and keeps a transient error outermost.
func (m *Model) named(err error) error {
	if passing, ok := errors.AsType[*tools.TransientError](err); ok {
		return &tools.TransientError{Err: fmt.Errorf("model %s: %w", m, passing.Err), RetryAfter: passing.RetryAfter}
	}
	return fmt.Errorf("model %s: %w", m, err)
}
