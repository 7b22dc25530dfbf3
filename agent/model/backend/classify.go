package backend

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"errand/tools"
)

// Failures that a caller can do something about.
var (
	ErrTooLong = errors.New("the prompt is longer than the model's window")
	ErrLength  = errors.New("its reply was cut off at the limit on length")
	ErrNoTools = errors.New("it does not take function tools")
	errStale   = errors.New("the server refused the reasoning of an earlier turn")
)

// TooLongError is ErrTooLong with the window that the provider stated, or 0.
type TooLongError struct{ Window int }

func (e *TooLongError) Error() string { return ErrTooLong.Error() }
func (e *TooLongError) Unwrap() error { return ErrTooLong }

// noTools matches the ways in which servers refuse function tools. The last is llama.cpp failing to make a grammar of them.
const noTools = `(?i)\b(tools|tool[ _](use|calls?|calling)|function[ _]call(s|ing))\b[^.\[]{0,30}(not (\w+ )?(supported|enabled|allowed|available)|unsupported)` +
	`|(not support|n't support|that support|unsupported|unrecognized|unknown)[^.]{0,30}\b(tools([^.\[]|\.?$|\. )|tool[ _](use|call)|function[ _]call)` +
	`|--jinja|--enable-auto-tool-choice|schema conversion failed`

// classify decides what a complaint means. Providers agree on neither statuses nor codes, so it reads their words too.
func (m *Model) classify(f *failure, hadTools bool) error {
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
	case hadTools && !limited && f.status != 0 && regexp.MustCompile(noTools).MatchString(f.message):
		return fmt.Errorf("%w; %s", ErrNoTools, said)
	case f.badRequest() && f.saysAny("`thinking`", "`redacted_thinking`", "invalid_encrypted_content", "thought signature", "of type 'reasoning'"):
		return fmt.Errorf("%w; %s", errStale, said)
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
